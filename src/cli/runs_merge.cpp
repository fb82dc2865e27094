#include <memory>
#include <set>

#include "base/console.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "evaluation/table.hpp"
#include "store/episodes.hpp"
#include "store/merge.hpp"

namespace orrery {
namespace {

struct MergeFlags {
  Options common;
  std::vector<std::string> sources;
};

int merge(MergeFlags& flags) {
  flags.common.read_configuration();
  const Path folder = flags.common.store_folder();
  Merged all;
  for (const auto& source : flags.sources) {
    const Merged merged = merge_store(folder, source);
    all.calls += merged.calls;
    all.episodes += merged.episodes;
    all.runs.append_range(merged.runs);
  }
  Store store(folder);
  JsonArray runs;
  Table table{
      fmt::format("Merged {} new calls and {} newly finished episodes", all.calls, all.episodes),
      {"run", "done", "cost"}};
  for (const auto& run : std::set(all.runs.begin(), all.runs.end())) {
    const RunTotals totals = run_totals(store, run);
    runs.push_back(JsonObject{{"run", run},
                              {"episodes", totals.episodes},
                              {"open", totals.open},
                              {"cost_usd", totals.cost.usd()}});
    table.rows.push_back({run, fmt::format("{}/{}", totals.episodes - totals.open, totals.episodes),
                          format_as(totals.cost)});
  }
  const JsonObject json{{"new_calls", all.calls}, {"new_episodes", all.episodes}, {"runs", runs}};
  print_line(Stream::Out, flags.common.json ? dump_json(json) : to_text({table}));
  return 0;
}

}  // namespace

void add_runs_merge(const CommandLine& runs) {
  const auto flags = std::make_shared<MergeFlags>();
  const auto command = runs.command("merge", "Add other stores, such as shards', to this one",
                                    [flags] { return merge(*flags); });
  command.add("STORE", flags->sources, "The folders to take from; they keep what they have");
  flags->common.add_store_flags(command);
}

}  // namespace orrery
