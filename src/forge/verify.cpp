#include <cstdio>
#include <memory>
#include <unordered_map>

#include "base/console.hpp"
#include "base/text.hpp"
#include "forge/forge.hpp"
#include "forge/trace.hpp"

namespace orrery::forge {
namespace {

constexpr std::size_t verified_at_once = 256;

// The lines of a file that may be larger than memory.
class Lines {
 public:
  explicit Lines(const Path& path)
      : path_(path), file_(std::fopen(path.c_str(), "re"), std::fclose) {
    if (!file_) throw bad_input("cannot read {}: {}", path.string(), system_error_text());
  }

  // Empty at the end. Blank lines are skipped.
  std::string next() {
    std::string line;
    std::array<char, 1 << 14> piece{};
    while (std::fgets(piece.data(), piece.size(), file_.get())) {
      line += piece.data();
      if (!line.ends_with('\n') && !std::feof(file_.get())) continue;
      ++number_;
      if (!trim(line).empty()) return line;
      line.clear();
    }
    return line;
  }

  std::string place() const { return fmt::format("{}, line {}", path_.string(), number_); }

 private:
  Path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::size_t number_ = 0;
};

struct Pair {
  std::string task, task_place, trace, trace_place;
  std::string shape, split;
  std::optional<std::string> fault;
};

Json read_line(std::string_view line, std::string_view place) {
  auto json = parse_json(decode_text(line, place));
  if (!json) throw bad_input("{}: {}", place, json.error());
  return std::move(*json);
}

void check(Pair& pair, Actor& actor, Instance& tools) {
  const Json task = read_line(pair.task, pair.task_place),
             trace = read_line(pair.trace, pair.trace_place);
  if (integer_at(trace, "/version") > trace_version)
    throw bad_input("{} was written by a later Orrery; upgrade to read it", pair.trace_place);
  if (integer_at(trace, "/version") != trace_version) {
    throw bad_input("{}: this Orrery reads traces of version {}", pair.trace_place, trace_version);
  }
  pair.shape = text_at(task, "/shape");
  pair.split = text_at(task, "/split");
  const bool matches =
      json_at(task, "/id") == json_at(trace, "/id") && pair.split == text_at(trace, "/split");
  pair.fault = matches ? actor.replay(trace, task, tools)
                       : "its id or split is not that of " + pair.task_place;
}

}  // namespace

Verification verify_set(const Path& folder, Workers& workers) {
  Lines tasks(folder / "tasks.jsonl"), traces(folder / "traces.jsonl");
  const Prompts prompts;
  Actor actor(prompts);
  Verification verification;
  std::unordered_map<std::string, std::string> splits;  // by shape
  while (true) {
    std::vector<Pair> batch;
    while (batch.size() < verified_at_once) {
      Pair pair{tasks.next(), tasks.place(), traces.next(), traces.place()};
      if (pair.task.empty() && pair.trace.empty()) break;
      if (pair.task.empty()) throw failed("{}: this trace has no task", pair.trace_place);
      if (pair.trace.empty()) throw failed("{}: this task has no trace", pair.task_place);
      batch.push_back(std::move(pair));
    }
    if (batch.empty()) break;
    workers.for_each(batch.size(),
                     [&](std::size_t i, Instance& tools) { check(batch[i], actor, tools); });
    for (Pair& pair : batch) {
      if (splits.emplace(pair.shape, pair.split).first->second != pair.split)
        pair.fault = "its shape is in both splits";
      if (pair.fault) verification.faults.push_back(pair.trace_place + ": " + *pair.fault);
    }
    set_status_line(fmt::format("{} traces", verification.traces += batch.size()));
  }
  set_status_line("");
  if (verification.traces == 0) throw bad_input("{} holds no traces", folder.string());
  return verification;
}

}  // namespace orrery::forge
