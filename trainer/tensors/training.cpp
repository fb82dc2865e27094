#include "tensors/training.hpp"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/scalar_tensor.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <numeric>
#include <set>

#include "plan/events.hpp"
#include "tensors/model.hpp"
#include "tensors/setup.hpp"

namespace orrery::trainer {
namespace {

using Clock = std::chrono::steady_clock;

volatile std::sig_atomic_t stop_asked = 0;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

Refusal stopped() { return {Refusal::Stopped, "stopped; the same command goes on from here"}; }

Tensor view_of(std::vector<float>& values) {
  return at::from_blob(values.data(), std::ssize(values));
}

// Summed over the ranks, so that all of them decide alike.
struct Totals {
  double loss = 0, kl = 0, clipped = 0, targets = 0, tokens = 0, computed_tokens = 0;
  double stop_votes = 0, save_votes = 0;

  Tensor view() { return at::from_blob(this, sizeof *this / sizeof(double), at::kDouble); }
};

class Training {
 public:
  explicit Training(Setup& setup)
      : setup_(setup),
        job_(setup.job),
        steps_(setup.lessons.steps),
        model_(job_, setup.shape, setup.samples, setup.method, setup.ranks.device()) {
    if (setup.output.saved_step()) {
      model_.become(job_.start, true);
      progress_ = setup.output.restore(model_.trained());
    } else {
      begin();
    }
  }

  void run() {
    if (setup_.ranks.leads()) log_.emplace(job_.log).restart_at(total_steps() + 1);
    while (progress_.step < std::ssize(steps_)) take_step();
    // No later step will show whether the last update was sound.
    const auto trial = model_.log_probabilities(pack_of({&steps_.back().front()}));
    require_finite(std::accumulate(trial.begin(), trial.end(), 0.0));
    if (!setup_.ranks.leads()) return;
    setup_.output.save(model_.trained(), progress_);
    const Json summary =
        Json::Object{{"event", "done"}, {"steps", progress_.step}, {"total_steps", total_steps()}};
    setup_.output.finish(model_.trained(), setup_.shape, summary);
    setup_.report(summary);
  }

  NamedTensors probe() {
    if (progress_.step == std::ssize(steps_)) throw refuse("the job has no step left");
    const auto& batch = steps_[progress_.step];
    const auto totals = find_gradients(batch);
    auto tensors = model_.trained().named(&Weight::gradient, "gradient.");
    tensors.emplace_back("loss", at::scalar_tensor(totals.loss));
    for (const auto& members : setup_.own_packs(batch)) {
      const auto logits = model_.logits(pack_of(members));
      std::int64_t end = 0;
      for (const auto* member : members) {
        const auto begin = std::exchange(end, end + std::ssize(member->sample->targets));
        tensors.emplace_back(fmt::format("logits.{}", member->sample->line),
                             logits.slice(0, begin, end));
      }
    }
    return tensors;
  }

 private:
  std::int64_t total_steps() const { return progress_.earlier_steps + progress_.step; }
  Pack pack_of(const PackMembers& members) const {
    return make_pack(members, setup_.samples.images);
  }
  bool has_own_reference() const { return job_.kl > 0 && job_.reference != job_.start; }

  // Scores each sample once under each policy that differs from the one that will train on it.
  // The first step's policy is `start`, so that step finds its own old log-probabilities.
  void begin() {
    if (job_.objective != Objective::Sft) {
      std::set<const Sample*> first;
      for (const auto& member : steps_.front()) first.insert(member.sample);
      auto later = setup_.lessons.members;
      std::erase_if(later, [&](const Member& member) { return first.contains(member.sample); });
      // A wrong adapter is refused before any long work.
      if (has_own_reference() && !job_.full_tuning) model_.become(job_.start, false);
      if (has_own_reference()) {
        progress_.reference = score("reference", job_.reference, setup_.lessons.members);
      }
      progress_.old = score("start", job_.start, later);
    }
    model_.become(job_.start, true);
    progress_.earlier_steps = inherit_optimiser(model_.trained(), job_.start);
  }

  std::vector<float> score(const char* name, const Path& policy, const Batch& members) {
    std::vector<float> scores(setup_.samples.targets);
    model_.become(policy, false);
    const auto packs = setup_.own_packs(members);
    for (std::size_t done = 0; done < packs.size();) {
      if (stop_asked) throw stopped();
      const auto began = Clock::now();
      const auto pack = pack_of(packs[done++]);
      const auto values = model_.log_probabilities(pack);
      for (std::size_t at = 0; at < values.size(); ++at)
        scores[pack.predictions[at].number] = values[at];
      setup_.report(Json::Object{{"event", "scoring"},
                                 {"policy", name},
                                 {"done", done},
                                 {"packs", packs.size()},
                                 {"seconds", seconds_since(began)}});
    }
    setup_.ranks.sum({view_of(scores)});
    return scores;
  }

  Likelihood likelihood_of(std::int64_t target, double now) const {
    if (job_.objective == Objective::Sft) return {now};
    const double old = progress_.step == 0 ? now : progress_.old[target];
    return {now, old, has_own_reference() ? progress_.reference[target] : old};
  }

  Totals find_gradients(const Batch& batch) {
    Totals totals;
    std::vector<float> first_scores(progress_.step == 0 ? progress_.old.size() : 0);
    const auto slope_of = [&](const Pack::Prediction& target, double now) {
      const auto& member = *target.member;
      if (!first_scores.empty()) first_scores[target.number] = static_cast<float>(now);
      const auto token = token_loss(job_, member.advantage, likelihood_of(target.number, now));
      totals.loss += member.weight * token.loss;
      totals.kl += member.weight * token.kl;
      totals.clipped += token.clipped;
      ++totals.targets;
      return member.weight * token.slope;
    };
    for (const auto& members : setup_.own_packs(batch)) {
      const auto pack = pack_of(members);
      model_.learn(pack, slope_of);
      totals.computed_tokens += static_cast<double>(pack.tokens.size());
      for (const auto* one : members)
        totals.tokens += static_cast<double>(one->sample->inputs.size());
    }
    totals.stop_votes = stop_asked;
    totals.save_votes = seconds_since(saved_at_) >= job_.checkpoint_seconds;

    std::vector summed{totals.view()};
    if (!first_scores.empty()) summed.push_back(view_of(first_scores));
    for (const auto& weight : model_.trained().all()) summed.push_back(weight.gradient);
    setup_.ranks.sum(summed);
    for (std::size_t target = 0; target < first_scores.size(); ++target) {
      if (first_scores[target] != 0) progress_.old[target] = first_scores[target];
    }
    return totals;
  }

  void require_finite(double value) const {
    if (std::isfinite(value)) return;
    const auto saved = setup_.output.saved_step();
    throw std::runtime_error(fmt::format(
        "the loss or its gradient is not finite after {} steps; try a lower learning_rate. {}",
        progress_.step,
        saved ? fmt::format("The checkpoint after {} steps is kept", *saved)
              : "No checkpoint was due"));
  }

  void take_step() {
    const auto began = Clock::now();
    const auto& batch = steps_[progress_.step];
    const auto& trained = model_.trained();
    const auto totals = find_gradients(batch);
    const auto norm = trained.gradient_norm();
    require_finite(totals.loss + norm);
    // Before the update, so that a checkpoint only ever holds weights that gave a finite loss.
    if (totals.save_votes + totals.stop_votes > 0) {
      if (setup_.ranks.leads()) setup_.output.save(trained, progress_);
      saved_at_ = Clock::now();
    }
    if (totals.stop_votes > 0) throw stopped();

    const auto rate = learning_rate_at(job_, progress_.step++, std::ssize(steps_));
    trained.update(job_, rate, std::min(1.0, job_.max_grad_norm / (norm + 1e-6)), total_steps());

    Json::Object event{{"event", "step"}, {"step", progress_.step}, {"steps", steps_.size()}};
    for (const auto& [name, value] : {std::pair{"loss", totals.loss},
                                      {"kl", totals.kl},
                                      {"clip_share", totals.clipped / totals.targets},
                                      {"grad_norm", norm},
                                      {"learning_rate", rate}}) {
      event.emplace_back(name, value);
      if (log_) log_->add(total_steps(), name, value);
    }
    if (log_) log_->add(total_steps(), "tied_group_share", setup_.lessons.tied_group_share);
    event.insert(event.end(), {{"samples", batch.size()},
                               {"tokens", totals.tokens},
                               {"computed_tokens", totals.computed_tokens},
                               {"seconds", seconds_since(began)}});
    setup_.report(event);
  }

  Setup& setup_;
  const Job& job_;
  const std::vector<Batch>& steps_;
  Model model_;
  Progress progress_;
  Clock::time_point saved_at_ = Clock::now();
  std::optional<EventLog> log_;
};

}  // namespace

void train(const Path& job_file) {
  Setup setup(job_file);
  if (setup.ranks.leads()) setup.output.claim();
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { stop_asked = 1; });
  Training(setup).run();
}

void check(const Path& job_file) { TensorFiles::of_model(Setup(job_file).job.model); }

void probe(const Path& job_file, const Path& result) {
  Setup setup(job_file);
  const auto tensors = Training(setup).probe();
  if (setup.ranks.leads()) write_tensors(result, tensors);
}

}  // namespace orrery::trainer
