#include "training/curve.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "policies/baselines.hpp"

namespace orrery::routing {
namespace {

using Kind = CurvePoint::Kind;
using Pool = std::vector<std::size_t>;

// Plays a baseline with the replies that the profile has.
Attempt replay_baseline(const Policy& policy, const State& profiled, const Case& question,
                        const Casebook& book, const Context& context) {
  const auto expert_named = [&](const std::string& name) -> std::size_t {
    return std::ranges::find(book.names, name) - book.names.begin();
  };
  State state{.question = profiled.question};
  ExpertSet asked = 0;
  for (;;) {
    for (const Action& action : policy(state, context).actions) {
      if (const auto* submit = std::get_if<Submit>(&action.what)) {
        if (submit->evidence.empty()) return attempt_at(question, asked, std::nullopt);
        return attempt_at(question, asked, expert_named(state.step(submit->evidence[0]).source()));
      }
      const auto expert = expert_named(std::get<Delegate>(action.what).model);
      asked |= only_expert(expert);
      state.steps.push_back(profiled.step(question.evidence.opinions[expert].step));
    }
  }
}

// Round caps, about five to a decade, from `least` to the first at or over `most`.
std::vector<double> caps_between(double least, double most) {
  const auto steps =
      most > 300 * least ? std::vector{1.0, 3.0} : std::vector{1.0, 1.5, 2.5, 4.0, 6.0};
  std::vector<double> caps;
  for (int decade = int(std::floor(std::log10(least)));; ++decade) {
    for (const double step : steps) {
      const double cap = step / std::pow(10, -decade);
      if (cap < least) continue;
      caps.push_back(cap);
      if (cap >= most) return caps;
    }
  }
}

class Tracer {
 public:
  Tracer(const Casebook& train, const Casebook& test, const std::map<std::string, State>& profiled,
         const Context& context)
      : test_(test), profiled_(profiled), context_(context), fitter_(train, context.caller.stop()) {
    ranked_ = fitter_.ranked_experts();
    curve_ = {.training_questions = train.cases.size(),
              .test_questions = test.cases.size(),
              .best_expert = test.experts[ranked_[0]].name};
  }

  Curve trace() {
    add_routers(Kind::Router, max_routed_experts);
    add_routers(Kind::OneShot, 1);
    for (const auto expert : ranked_)
      add_baseline(Kind::Single, test_.experts[expert].name, {expert});
    for (const std::size_t size : {3, 5}) {
      if (size >= ranked_.size()) continue;
      add_baseline(Kind::Vote, fmt::format("vote of {}", size), first(ranked_, size));
    }
    if (ranked_.size() > 2) {
      add_baseline(Kind::Vote, "vote of all", ranked_);
      add_cascades();
    }
    std::vector<Attempt> oracle;
    for (const Case& question : test_.cases) {
      oracle.push_back(attempt_at(question, question.evidence.asked, std::nullopt));
      oracle.back().right = question.right != 0;
    }
    add({Kind::Oracle, "any expert is right"}, oracle);
    return curve_;
  }

 private:
  double cost(std::size_t expert) const { return fitter_.experts()[expert].cost_usd; }
  static Pool first(Pool pool, std::size_t count) {
    pool.resize(count);
    return pool;
  }

  void add(CurvePoint point, const std::vector<Attempt>& attempts) {
    std::vector<double> gains;
    gains.reserve(attempts.size());
    for (std::size_t i = 0; i < attempts.size(); ++i) {
      gains.push_back(double(attempts[i].right) - holds(test_.cases[i].right, ranked_[0]));
    }
    point.score = score(attempts);
    point.gain = paired_difference(gains);
    curve_.points.push_back(std::move(point));
  }

  void add_baseline(Kind kind, const std::string& label, const Pool& pool) {
    CurvePoint point{kind, label};
    Roster roster;
    for (const auto expert : pool) {
      roster.experts.push_back(context_.roster.experts[expert]);
      point.experts.push_back(test_.experts[expert].name);
    }
    const Context context{roster, context_.prompts, context_.caller, context_.tools};
    const Policy policy = (kind == Kind::Cascade ? cascade_policy : vote_policy)(test_.tolerance);
    std::vector<Attempt> attempts;
    attempts.reserve(test_.cases.size());
    for (const Case& one : test_.cases) {
      attempts.push_back(replay_baseline(policy, profiled_.at(one.id), one, test_, context));
    }
    add(std::move(point), attempts);
  }

  // The best three with the dearest last; and the best expert behind the best two that cost under a
  // quarter as much.
  void add_cascades() {
    Pool best = first(ranked_, 3);
    std::ranges::stable_sort(best, {}, [&](std::size_t expert) { return cost(expert); });
    add_baseline(Kind::Cascade, "cascade", best);
    Pool cheap = ranked_;
    std::erase_if(cheap, [&](std::size_t expert) { return cost(expert) >= cost(ranked_[0]) / 4; });
    if (cheap.size() < 2) return;
    cheap = {cheap[0], cheap[1], ranked_[0]};
    if (!std::ranges::is_permutation(cheap, best))
      add_baseline(Kind::Cascade, "cheap cascade", cheap);
  }

  void add_routers(Kind kind, int max_calls) {
    std::vector<double> paid;
    double everything = 0;
    for (const auto expert : ranked_) {
      if (cost(expert) > 0) paid.push_back(fitter_.cap_for(expert));
      everything += 2 * fitter_.cap_for(expert);
    }
    const bool has_free = paid.size() < ranked_.size();
    const double most = fitter_.fit(everything, max_calls).cost_usd;
    std::vector<double> caps;
    if (most > 0) caps = caps_between(std::ranges::min(paid) * (has_free ? 0.125 : 1.5), most);
    if (has_free || caps.empty()) caps.insert(caps.begin(), has_free ? 0 : everything);
    for (const double cap : caps) {
      add({.kind = kind, .label = "cap " + per_thousand(cap), .max_cost_usd = cap},
          replay(fitter_.fit(cap, max_calls).router, test_));
    }
  }

  const Casebook& test_;
  const std::map<std::string, State>& profiled_;
  const Context& context_;
  RouterFitter fitter_;
  Pool ranked_;  // the most accurate first
  Curve curve_;
};

}  // namespace

Curve trace_curve(const Casebook& train, const Casebook& test,
                  const std::map<std::string, State>& profiled, const Context& context) {
  const Casebook whole = test.subset([&](auto i) { return test.cases[i].evidence.failed == 0; });
  if (whole.cases.empty()) {
    throw bad_input(
        "every held-out question lacks a reply, the first that of {}; choose other experts with "
        "--expert",
        test.names[members(test.cases.front().evidence.failed).front()]);
  }
  Curve curve = Tracer(train, whole, profiled, context).trace();
  curve.left_out = test.cases.size() - whole.cases.size();
  return curve;
}

Report report_curve(const Curve& curve) {
  Table table{.title = "Methods",
              .header = {"method", "with", "accuracy", "95% interval", "gain", "95% interval",
                         "per 1,000", "calls"},
              .text_columns = 2};
  Table pools{.title = "Experts, in order"};
  JsonArray points;
  for (const CurvePoint& point : curve.points) {
    const Score& score = point.score;
    const Interval gain = point.gain.interval;
    table.rows.push_back({std::string(name_of(point.kind)), point.label, percent(score.accuracy),
                          percent(wilson_interval(score.accuracy, score.questions)),
                          fmt::format("{:+.1f}", 100 * point.gain.mean),
                          fmt::format("{:+.1f} to {:+.1f}", 100 * gain.low, 100 * gain.high),
                          per_thousand(score.cost_usd), fmt::format("{:.1f}", score.calls)});
    if (point.experts.size() > 1) {
      pools.rows.push_back({point.label, fmt::to_string(fmt::join(point.experts, ", "))});
    }
    JsonObject json{{"method", name_of(point.kind)}, {"label", point.label}};
    if (point.max_cost_usd) json["max_cost_usd"] = *point.max_cost_usd;
    if (!point.experts.empty())
      json["experts"] = JsonArray(point.experts.begin(), point.experts.end());
    for (const auto& [key, value] : to_json(score)) json[key] = value;
    json["gain"] = point.gain.mean;
    json["gain_interval"] = to_json(gain);
    points.push_back(std::move(json));
  }
  Table summary{
      .title = "Accuracy and cost on " + curve.dataset,
      .rows = {{"Questions", fmt::format("fitted on {}, scored on {} others",
                                         curve.training_questions, curve.test_questions)},
               {"Gain", fmt::format("in points, paired, over {}, the best expert in fitting",
                                    curve.best_expert)}}};
  if (curve.left_out > 0) {
    summary.rows.push_back(
        {"Left out", fmt::format("{} more, which lack some expert's reply", curve.left_out)});
  }
  Report report{.json = {{"training_questions", curve.training_questions},
                         {"questions", curve.test_questions},
                         {"left_out", curve.left_out},
                         {"best_expert", curve.best_expert},
                         {"points", std::move(points)}},
                .tables = {std::move(summary), std::move(table)}};
  if (!pools.rows.empty()) report.tables.push_back(std::move(pools));
  return report;
}

}  // namespace orrery::routing
