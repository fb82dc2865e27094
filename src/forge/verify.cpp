#include <unordered_map>

#include "base/console.hpp"
#include "forge/forge.hpp"
#include "forge/lines.hpp"
#include "forge/trace.hpp"

namespace orrery::forge {
namespace {

constexpr std::size_t verified_at_once = 256;

struct Pair {
  Line task, trace;
  std::string shape, split;
  std::optional<std::string> fault;
};

void check(Pair& pair, Actor& actor, Instance& tools) {
  const Json task = pair.task.json(), trace = pair.trace.json();
  if (integer_at(trace, "/version") > trace_version) throw too_new(pair.trace.place);
  if (integer_at(trace, "/version") != trace_version) {
    throw bad_input("{}: this Orrery reads traces of version {}", pair.trace.place, trace_version);
  }
  pair.shape = text_at(task, "/shape");
  pair.split = text_at(task, "/split");
  const bool matches =
      json_at(task, "/id") == json_at(trace, "/id") && pair.split == text_at(trace, "/split");
  pair.fault = matches ? actor.replay(trace, task, tools)
                       : "its id or split is not that of " + pair.task.place;
}

}  // namespace

Verification verify_set(const Path& folder, Workers& workers) {
  TextStream tasks(folder / "tasks.jsonl"), traces(folder / "traces.jsonl");
  const Prompts prompts;
  Actor actor(prompts);
  Verification verification;
  std::unordered_map<std::string, std::string> splits;  // by shape
  while (true) {
    std::vector<Pair> batch;
    while (batch.size() < verified_at_once) {
      Pair pair{next_line(tasks), next_line(traces)};
      if (pair.task.text.empty() && pair.trace.text.empty()) break;
      if (pair.task.text.empty()) throw failed("{}: this trace has no task", pair.trace.place);
      if (pair.trace.text.empty()) throw failed("{}: this task has no trace", pair.task.place);
      batch.push_back(std::move(pair));
    }
    if (batch.empty()) break;
    workers.for_each(batch.size(),
                     [&](std::size_t i, Instance& tools) { check(batch[i], actor, tools); });
    for (Pair& pair : batch) {
      if (splits.emplace(pair.shape, pair.split).first->second != pair.split)
        pair.fault = "its shape is in both splits";
      if (pair.fault) verification.faults.push_back(pair.trace.place + ": " + *pair.fault);
    }
    set_status_line(fmt::format("{} traces", verification.traces += batch.size()));
  }
  set_status_line("");
  if (verification.traces == 0) throw bad_input("{} holds no traces", folder.string());
  return verification;
}

}  // namespace orrery::forge
