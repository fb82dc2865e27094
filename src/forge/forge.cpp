#include "forge/forge.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "base/console.hpp"
#include "base/hash.hpp"
#include "forge/smith.hpp"

namespace orrery::forge {
namespace {

constexpr std::size_t forged_at_once = 512;

struct Tally {
  void add(const Json& task) {
    for (const auto* key : {"level", "discipline", "split"}) {
      Json& group = groups[key];
      Json& count = (group.is_null() ? group.emplace_object()
                                     : group.get_object())[text_at(task, fmt::format("/{}", key))];
      count = integer_at(count, "") + 1;
    }
    shapes.insert(digest_prefix(sha256(text_at(task, "/shape"))));
    for (const auto& tool : array_at(task, "/tool_expected")) tools.insert(as_text(tool));
    reworded += text_at(task, "/writer").empty() ? 0 : 1;
  }

  JsonObject groups;
  std::unordered_set<std::int64_t> shapes;
  std::set<std::string> tools;
  std::size_t reworded = 0;
};

}  // namespace

std::string task_id(std::int64_t seed, std::size_t index) {
  return fmt::format("forge-{}-{}", seed, index + 1);
}

JsonObject settings_of(const SetOptions& options, const Repertoire& repertoire,
                       const Prompts& prompts) {
  const auto shares = [](const Shares& all) { return JsonObject(all.begin(), all.end()); };
  Sha256 scenes;
  for (const Scene& scene : repertoire.scenes()) {
    scenes.add(scene.name + scene.text + dump_json(scene.call.arguments));
    // Its trials show its ranges.
    for (const Program& trial : repertoire[scene].trials) {
      scenes.add(dump_json(arguments_of(scene.call, trial, 0)));
    }
  }
  return {
      {"version", ORRERY_VERSION},
      {"count", options.count},
      {"seed", options.seed},
      {"levels", shares(options.levels)},
      {"disciplines", shares(options.disciplines)},
      {"test", options.test},
      {"recovery", options.recovery},
      {"choices", options.choices},
      {"writer", options.writer ? options.writer->spec().name : ""},
      {"scenes", scenes.finish().substr(0, 12)},
      {"prompts",
       sha256(dump_json(prompts.to_json({"forge", "agent", "question", "tools"}))).substr(0, 12)}};
}

std::size_t forge_shard(const Path& folder, Shard shard, const SetOptions& options,
                        const Repertoire& repertoire, const Prompts& prompts, Workers& workers) {
  auto cells = make_cells(options.levels, options.disciplines, repertoire);
  make_folder(folder);
  ShardWriter file(folder, shard, settings_of(options, repertoire, prompts));
  Smith smith(options, repertoire, prompts);
  std::size_t drafts = 0;
  for (std::size_t place = 0; place < options.count;) {
    std::vector<Job> batch;
    for (; place < options.count && batch.size() < forged_at_once; ++place) {
      const Cell& cell = next_cell(cells, place);
      if (shard.has(static_cast<std::int64_t>(place))) batch.push_back({{}, place, &cell});
    }
    workers.for_each(batch.size(),
                     [&](std::size_t i, Instance& tools) { smith.fill(batch[i], {}, tools); });
    for (const Job& job : batch) file.write(job);
    drafts += batch.size();
  }
  file.finish();
  return drafts;
}

JsonObject forge_set(const Path& folder, const SetOptions& options, const Repertoire& repertoire,
                     const Prompts& prompts, Workers& workers, ShardReader* shards) {
  auto cells = make_cells(options.levels, options.disciplines, repertoire);
  make_folder(folder);
  FileWriter tasks(folder / "tasks.jsonl"), traces(folder / "traces.jsonl");
  Smith smith(options, repertoire, prompts);
  std::unordered_set<std::int64_t> seen;
  Tally tally;
  for (std::size_t made = 0; made < options.count;) {
    set_status_line(fmt::format("{} of {} tasks", made, options.count));
    std::vector<Job> batch(std::min(forged_at_once, options.count - made));
    std::vector<Job*> open;
    for (Job& job : batch) {
      job = {shards ? shards->next() : Draft(), made, &next_cell(cells, made)};
      open.push_back(&job);
      ++made;
    }
    // Of two equal tasks the earlier one stays, whichever was finished first.
    while (!open.empty()) {
      workers.for_each(open.size(), [&](std::size_t i, Instance& tools) {
        Job& job = *open[i];
        if (job.task.empty() || seen.contains(job.digest)) smith.fill(job, seen, tools);
      });
      std::erase_if(open, [&](const Job* job) { return seen.insert(job->digest).second; });
    }
    for (Job& job : batch) {
      const Json task = std::move(job.task);
      if (!job.figure.empty()) {
        make_folder(folder / "images");
        write_file(folder / "images" / Path(text_at(task, "/images/0")).filename(), job.figure);
      }
      tasks.write(dump_json(task) + '\n');
      traces.write(job.trace);
      tally.add(task);
    }
  }
  set_status_line("");
  traces.finish();
  tasks.finish();
  JsonObject summary{
      {"tasks", options.count}, {"shapes", tally.shapes.size()}, {"tools", tally.tools.size()}};
  if (options.writer) summary["reworded"] = tally.reworded;
  for (const auto& [key, counts] : tally.groups) summary["by_" + std::string(key)] = counts;
  return summary;
}

}  // namespace orrery::forge
