#include "training/train_agent.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/hash.hpp"

namespace orrery {
namespace {

constexpr std::size_t examples_at_once = 64;

Run find_agent_run(Store& store, const std::string& name, const Prompts& prompts) {
  if (name != "last" && name.find_first_not_of("0123456789abcdef") != name.npos) {
    throw bad_input("there is no file or folder \"{}\", and it is no run's id", name);
  }
  Run run = find_run(store, name);
  if (!has_golds(run) || text_at(run.settings, "/method") != "agent") {
    throw bad_input("run {} is no `eval --method agent`, so it has no traces", run.id);
  }
  if (json_at(run.settings, "/prompts") !=
      prompts.to_json({"question", "expert", "agent", "tools"})) {
    throw bad_input("run {} had other prompts; give its --prompts here too", run.id);
  }
  return run;
}

bool has_figures(const Trace& trace) {
  return std::ranges::any_of(trace.conversation.messages,
                             [](const Message& message) { return has_image(message.parts); });
}

}  // namespace

TraceSource::TraceSource(const std::string& name, Store& store, const Prompts& prompts,
                         std::optional<std::int64_t> limit, std::stop_token stop)
    : store_(store), prompts_(prompts), limit_(limit), stop_(std::move(stop)), file_(name) {
  if (is_directory(file_)) {
    file_ /= "traces.jsonl";
  } else if (!exists(file_)) {
    run_ = find_agent_run(store, name, prompts);
  }
  Sha256 hash;
  read([&](const Trace& trace) {
    hash.add(dump_json(to_json(trace.conversation)));
    for (const auto& [place, shown] : trace.learnt) hash.add(fmt::format(" {}", place));
    ++size_;
  });
  if (size_ == 0) throw bad_input("{} has no right episode with a reply to learn", name);
  identity_ = hash.finish();
}

void TraceSource::read(const TakeTrace& take) const {
  std::int64_t count = 0;
  const auto take_some = [&](const Trace& trace) {
    if (!trace.learnt.empty() && (!limit_ || count++ < *limit_)) take(trace);
  };
  run_ ? read_traces(store_, *run_, take_some) : read_traces(file_, prompts_, take_some, stop_);
}

void train_agent(Training& training, const TraceSource& source, const Prompts& prompts,
                 bool text_tools) {
  TrainingLog& log = training.log();
  log.update(0, {{"kind", "traces"}, {"traces", source.size()}});
  const auto write = [&](SampleFile& samples) {
    notice(fmt::format("preparing {} traces, with calls as {}", source.size(),
                       text_tools ? "text" : "functions"));
    const bool sees = !is_blind(*training.policy_before(0).model);
    std::vector<Example> waiting;
    std::int64_t unseen = 0;
    source.read([&](const Trace& trace) {
      if (!sees && has_figures(trace)) {
        ++unseen;
        return;
      }
      waiting.push_back(example_of(trace, prompts, text_tools));
      if (waiting.size() == examples_at_once) samples.add(std::exchange(waiting, {}));
    });
    samples.add(waiting);
    log.update(0, {{"with_unseen_figures", unseen}});
    if (unseen > 0) {
      notice(
          fmt::format("{} traces are left out, since the model cannot see their figures", unseen));
    }
  };
  if (!training.teach(0, Objective::Sft, write)) throw bad_input("no trace is left to learn from");
  training.finish_round(0, {});
}

}  // namespace orrery
