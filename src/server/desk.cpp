#include "server/desk.hpp"
#include <fmt/ranges.h>

#include <fmt/chrono.h>

#include <deque>
#include <future>
#include <ranges>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "episode/expert.hpp"
#include "episode/record.hpp"
#include "episode/transcript.hpp"

namespace orrery::server {
namespace {

constexpr Seconds tick{0.1};

void relay(State& state, const Request& request, const Context& context) {
  Model& expert = *context.roster.experts.front();
  Step asked{.action = {Delegate{expert.spec().name}},
             .call = context.caller.call(expert, request)};
  asked.finding = read_finding(*asked.call, View::WholeQuestion, state.question);
  const Action end = asked.usable()
                         ? Action{Submit{.answer = asked.finding.answer, .evidence = {1}}}
                         : give_up(expert.spec().name, asked.finding);
  state.steps.push_back(std::move(asked));
  step(state, {.actions = {end}}, context);
}

// Many clients repeat a 5xx without end, so it is kept for when that may help and costs nothing.
int status_of_failure(const State& state) {
  const Failure* failure = fatal_failure(state);
  const bool may_pass = failure && (failure->kind == Failure::Kind::Transient ||
                                    failure->kind == Failure::Kind::RateLimited);
  const bool paid = std::ranges::any_of(calls_of(state), [](const Call* call) {
    return call->reply ? call->cost > Money{} : call->reply.error().maybe_billed;
  });
  return may_pass && !paid ? 502 : 424;
}

// Carries an episode's news from its own thread, so that a slow client never holds it up.
struct Mailbox {
  struct Event {
    std::string text;
    Json step;
  };

  void post(std::optional<Event> event) {
    const std::scoped_lock lock(mutex);
    events.push_back(std::move(event));
    arrived.notify_one();
  }

  // Nothing at the episode's end, and an empty event after a tick of silence.
  std::optional<Event> take() {
    std::unique_lock lock(mutex);
    if (!arrived.wait_for(lock, tick, [&] { return !events.empty(); })) return Event();
    auto event = std::move(events.front());
    events.pop_front();
    return event;
  }

  Watcher watcher() {
    const auto decided = [this](const State& state, const Decision& decision) {
      for (int number = state.size(); const auto& action : decision.actions) {
        if (auto text = tell_action(++number, action); !text.empty()) post(Event{text + '\n'});
      }
    };
    const auto stepped = [this](const State& state) {
      for (int number = 1; number <= state.size(); ++number) {
        const Step& step = state.step(number);
        if (step.turn != state.steps.back().turn) continue;
        const auto text = tell_finding(number, step);
        post(Event{text.empty() ? "" : text + '\n', to_json(step)});
      }
    };
    return {decided, stepped};
  }

  std::mutex mutex;
  std::condition_variable arrived;
  std::deque<std::optional<Event>> events;
};

}  // namespace

struct Desk::Day {
  Day(std::string day, Store& store, Run run, const Gateway::Options& options)
      : date(std::move(day)), gateway(store, std::move(run), options) {}

  std::string date;
  Gateway gateway;
  const Money paid_earlier = paid_by_run(gateway.store(), gateway.run().id);
  std::atomic<std::int64_t> episodes = run_totals(gateway.store(), gateway.run().id).next_position;
};

Desk::Desk(Store& store, const Prompts& prompts, Options options)
    : store_(store), prompts_(prompts), options_(std::move(options)) {
  today();
}

std::shared_ptr<Desk::Day> Desk::today() {
  const auto date = fmt::format("{:%F}", std::chrono::system_clock::now());
  const std::scoped_lock lock(mutex_);
  if (day_ && day_->date >= date) return day_;
  const JsonObject settings{{"address", options_.address}, {"day", date}};
  Run run =
      open_run(store_, "serve", fmt::format("{} on {}", options_.address, date), settings, "");
  // The gateway would wait for the other server to end.
  if (!day_ && !store_.claims().try_claim(run.id)) {
    throw bad_input("another server with this store has {}; stop it, or give another --port",
                    options_.address);
  }
  day_ = std::make_shared<Day>(date, store_, std::move(run),
                               Gateway::Options{options_.daily_budget, options_.seed,
                                                options_.stops, Gateway::OnTrouble::FailCall});
  return day_;
}

const Offer& Desk::offer(const std::string& model) const {
  if (const auto found = options_.offers.find(model); found != options_.offers.end())
    return found->second;
  const auto why = options_.withheld.find(model);
  throw Refusal(404, "model_not_found",
                why != options_.withheld.end()
                    ? fmt::format("this server does not offer {}: {}", model, why->second)
                    : fmt::format("there is no model {:?}; there are {}", clip(model, 80),
                                  fmt::join(options_.offers | std::views::keys, ", ")),
                "model");
}

Desk::Seat Desk::seat(const Query& query) {
  const Offer& chosen = offer(query.model);
  const auto& experts = chosen.roster.experts;

  if (query.question.id.empty() && std::ranges::any_of(experts, is_recorded)) {
    throw Refusal(
        400, "invalid_request",
        "recorded replies are found by the question's id; give it as metadata.question_id",
        "metadata");
  }
  if (!query.question.images.empty() && blind_answerer(chosen.roster)) {
    throw Refusal(400, "invalid_request",
                  fmt::format("the models of {} cannot see figures", query.model), "messages");
  }
  const std::scoped_lock lock(mutex_);
  if (!open_) throw Refusal(503, "shutting_down", "the server is stopping");
  if (seated_ == options_.most_at_once) {
    metrics_.count(query.model, "overloaded");
    throw Refusal(429, "overloaded",
                  fmt::format("{} questions are being answered, the most that --concurrency allows",
                              seated_));
  }
  ++seated_;
  return {this, [](Desk* desk) {
            const std::scoped_lock leaving(desk->mutex_);
            if (--desk->seated_ == 0) desk->left_.notify_all();
          }};
}

Answer Desk::play_and_store(Query& query, const Watcher& watcher, const std::stop_token& gone) {
  const auto start = Clock::now();
  const Offer& chosen = offer(query.model);
  const auto day = today();
  Answer answer{{std::move(query.question)}, {}, day->gateway.run().id, day->episodes++};
  State& state = answer.state;
  if (state.question.id.empty()) state.question.id = random_token().substr(0, 16);
  Caller caller(day->gateway, state.question.id, 0,
                {options_.request_budget, query.sampling, gone});
  Instance tools = open_instance(chosen.uses_tools ? options_.toolbox : Toolbox(), caller);
  const Context context{chosen.roster, prompts_, caller, tools};
  std::optional<Refusal> refusal;
  try {
    if (query.relayed) {
      relay(state, *query.relayed, context);
    } else {
      play(state, chosen.policy, context, watcher);
    }
    if (state.submission()->ending == Ending::Failed)
      refusal.emplace(status_of_failure(state), "upstream_error",
                      state.steps.back().action.reasoning);
  } catch (const OverBudget& over) {
    const bool own = over.is_episodes_own;
    // A 429 is repeated, and each attempt would spend up to the request's cap again.
    refusal.emplace(
        own ? 402 : 429, "insufficient_quota",
        fmt::format("{} cap of {} ({}) would be passed: {}", own ? "the request's" : "the day's",
                    own ? options_.request_budget : options_.daily_budget,
                    own ? "--budget" : "--daily-budget", over.next_call));
  } catch (const Error& error) {
    refusal = error.kind() != Error::Kind::Stopped ? Refusal(500, "internal_error", error.what())
              : gone.stop_requested()
                  ? Refusal(499, "client_gone", "the client hung up")
                  : Refusal(503, "stopped", "the server stopped before the answer was found");
  }
  // Requests may share an id, and the caller counts what all of them paid.
  for (const Step& step : state.steps) answer.cost += step.cost();
  if (refusal) answer.cost = caller.cost();
  EpisodeRow row = episode_row(state, answer.cost, {{"method", chosen.method}});
  row.position = answer.position;
  row.source = chosen.method;
  save_episode(store_, answer.run, row);
  metrics_.count(query.model, refusal ? refusal->code : name_of(row.outcome));
  metrics_.observe(query.model, Clock::now() - start, answer.cost);
  if (refusal) throw Refusal(*refusal);
  return answer;
}

Answer Desk::answer(Query query, const OnEvent& on_event) {
  Mailbox mailbox;
  std::stop_source gone;
  auto answer = std::async(std::launch::async, [&] {
    const std::shared_ptr<void> at_end(nullptr, [&](void*) { mailbox.post(std::nullopt); });
    return play_and_store(query, mailbox.watcher(), gone.get_token());
  });
  while (const auto event = mailbox.take()) {
    if (!gone.stop_requested() && !on_event(event->text, event->step)) gone.request_stop();
  }
  return answer.get();
}

bool Desk::close(Seconds patience, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  open_ = false;
  return left_.wait_for(lock, stop, patience, [&] { return seated_ == 0; });
}

bool Desk::is_open() const {
  const std::scoped_lock lock(mutex_);
  return open_;
}

std::string Desk::metrics() {
  const auto day = today();
  const Money spent = day->paid_earlier + day->gateway.spent();
  const std::scoped_lock lock(mutex_);
  return metrics_.text(seated_, spent, options_.daily_budget);
}

std::string reply_text(const State& state) {
  const Submit& submit = *state.submission();
  std::string text = state.steps.back().action.reasoning;
  const bool answered = submit.ending == Ending::Answered;
  if (!answered) text.insert(0, "No answer. ");
  if (!submit.text.empty() && text.empty()) text = submit.text;
  const int quoted = !answered                 ? state.size() - 1
                     : submit.evidence.empty() ? 0
                                               : submit.evidence.front();
  if (quoted > 0) {
    const Step& step = state.step(quoted);
    const bool whole = step.delegation() && step.delegation()->view != View::SubQuestion;
    if (whole && step.call->reply && !step.call->reply->text.empty()) text = step.call->reply->text;
  }
  if (submit.confidence)
    text += fmt::format("\n\nConfidence: {:.0f}%", std::min(99.0, 100 * *submit.confidence));
  return std::string(
      trim(answered ? fmt::format("{}\n\nAnswer: {}", trim(text), submit.answer) : text));
}

}  // namespace orrery::server
