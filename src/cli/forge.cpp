#include "forge/forge.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <thread>

#include "base/console.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/forge_spread.hpp"
#include "forge/scene_report.hpp"
#include "questions/dataset.hpp"

namespace orrery {
namespace {

using namespace forge;

constexpr std::size_t faults_shown = 20;

struct ForgeFlags {
  Options common;
  ToolFlags tools;
  SpreadFlags spread;
  std::vector<std::string> shards;  // folders to merge
  int count = 200;
  std::string folder;
  std::string levels;
  std::string disciplines;
  std::optional<double> test, recovery, choices;
  std::string writer;
  std::vector<std::string> scenes;
  bool figures = false;
  bool slow = false;

  // Tools keep a core busy, and a writer does not.
  std::size_t threads() const {
    if (common.concurrency || !writer.empty()) return common.threads();
    return std::clamp<std::size_t>(std::thread::hardware_concurrency() + 1, 2, 32);
  }
};

// "physics=3,life=1". A name alone has the weight 1.
Shares read_shares(std::string_view flag, std::string_view text) {
  Shares shares;
  for (const auto item : split(text, ',')) {
    const auto parts = split(item, '=');
    const auto number = parts.size() == 2 ? trim(parts[1]) : "1";
    const double weight = parse_number<double>(number).value_or(-1);
    if (parts.size() > 2 || weight < 0 || weight > 1e9 ||
        !shares.emplace(trim(parts[0]), weight).second) {
      throw bad_input("{} takes NAME=WEIGHT, each name once, with commas between; not \"{}\"", flag,
                      item);
    }
  }
  if (std::ranges::none_of(shares, [](const auto& share) { return share.second > 0; })) {
    throw bad_input("{} needs a weight above 0", flag);
  }
  return shares;
}

// The user's scenes and tools if there are any, and otherwise ours.
std::vector<Scene> choose_scenes(const ForgeFlags& flags, const Toolbox& toolbox) {
  std::vector<Scene> scenes;
  if (!flags.scenes.empty() || flags.tools.toolkits.empty()) {
    scenes = read_scenes({flags.scenes.begin(), flags.scenes.end()}, toolbox);
  }
  std::erase_if(scenes, [&](const Scene& scene) {
    return (scene.slow && !flags.slow) || (scene.figure.tool && !flags.figures);
  });
  if (flags.tools.toolkits.empty()) return scenes;
  ToolSources theirs{.built_in = false};
  for (const auto& file : flags.tools.toolkits) theirs.python.push_back({file});
  for (const Toolbox own(theirs, {}); const Tool& named : own.tools()) {
    const Tool* tool = toolbox.find(named.name);
    if (std::ranges::contains(scenes, tool, [](const Scene& scene) { return scene.call.tool; }))
      continue;
    try {
      scenes.push_back(declared_scene(*tool));
    } catch (const Error& error) {
      notice(fmt::format("{}, so it is left out", error.what()));
    }
  }
  return scenes;
}

// The tools, and the scenes tried out on them.
struct Smithy {
  Smithy(const ForgeFlags& flags, const Options& options, const std::stop_token& stop)
      : toolbox(flags.tools.sources(options), stop),
        workers(toolbox, flags.threads(), stop),
        repertoire(choose_scenes(flags, toolbox), workers) {
    if (repertoire.scenes().empty()) {
      throw bad_input(
          "there is nothing to forge from. A tool needs a description, and types on its inputs and "
          "outputs such as Annotated[float, Type(\"wavelength\", \"nm\")]");
    }
  }

  const Toolbox toolbox;
  Workers workers;
  const Repertoire repertoire;
};

SetOptions set_options(const ForgeFlags& flags) {
  SetOptions set{.count = static_cast<std::size_t>(flags.count)};
  if (!flags.levels.empty()) set.levels = read_shares("--levels", flags.levels);
  if (!flags.disciplines.empty()) set.disciplines = read_shares("--disciplines", flags.disciplines);
  set.test = flags.test.value_or(set.test);
  set.recovery = flags.recovery.value_or(set.recovery);
  set.choices = flags.choices.value_or(set.choices);
  if (flags.folder.empty()) throw bad_input("say where the set goes with --out DIR");
  return set;
}

JsonObject forge_with(const ForgeFlags& flags, const Spread& spread, const Options& options,
                      SetOptions set, const Prompts& prompts, const Stops& stops,
                      const std::function<Gateway()>& open_gateway = nullptr) {
  Smithy smithy(flags, options, stops.drain);
  set.seed = options.seed.value_or(0);
  const bool own = !flags.scenes.empty() || !flags.tools.toolkits.empty();
  const auto& scenes = smithy.repertoire.scenes();
  const auto never_ran = [&](const Scene& scene) {
    return smithy.repertoire[scene].trials.empty();
  };
  if (!scenes.empty() && std::ranges::all_of(scenes, never_ran)) {
    throw bad_input("no scene runs; in {}, {}", scenes.front().name,
                    smithy.repertoire[scenes.front()].problem);
  }
  Shares present;
  for (const Scene& scene : scenes) {
    const auto& entry = smithy.repertoire[scene];
    if (never_ran(scene)) notice(fmt::format("{} is left out: {}", scene.name, entry.problem));
    if (!entry.askable.empty()) ++present[scene.discipline];
  }
  if (present.empty()) throw bad_input("no tool gives a number to ask for");
  if (own && flags.disciplines.empty()) set.disciplines = present;
  return forge_part({flags.folder,
                     {flags.shards.begin(), flags.shards.end()},
                     set,
                     smithy.repertoire,
                     prompts,
                     smithy.workers,
                     stops,
                     open_gateway},
                    spread);
}

JsonObject forge_with_writer(const ForgeFlags& flags, Spread& spread, SetOptions set) {
  Workbench bench(spread.adjust(flags.common), Interrupts::PaidCalls::Await);
  const ModelPointer writer = bench.models.open(flags.writer);
  const JsonObject settings{{"writer", describe(*writer)},
                            {"prompts", bench.prompts.to_json({"forge"})}};
  std::vector<std::string> ids;
  while (ids.size() < set.count) ids.push_back(task_id(bench.options.seed.value_or(0), ids.size()));
  const Run run = bench.open_run("forge", flags.folder, settings);
  const Money paid_before = paid_by_run(bench.store, run.id);
  set.writer = writer.get();
  auto summary =
      forge_with(flags, spread, bench.options, set, bench.prompts, bench.interrupts.stops(),
                 [&] { return spread.open_gateway(bench, run, ids); });
  summary["spent_usd"] = (paid_by_run(bench.store, run.id) - paid_before).usd();
  return summary;
}

int run_forge(ForgeFlags& flags) {
  const SetOptions set = set_options(flags);
  Spread spread(flags.spread);
  spread.require_share_of(flags.count);
  JsonObject summary;
  if (flags.writer.empty()) {
    flags.common.read_configuration();
    const Interrupts interrupts(Interrupts::PaidCalls::Abandon);
    summary = forge_with(flags, spread, flags.common, set, Prompts(flags.common.prompts),
                         interrupts.stops());
  } else {
    summary = forge_with_writer(flags, spread, set);
  }
  std::vector<std::string> lines;
  for (const auto& [key, value] : summary) {
    std::vector<std::string> counts;
    for (const auto& [name, count] : object_at(value, ""))
      counts.push_back(fmt::format("{} {}", std::string_view(name), as_text(count)));
    std::ranges::sort(counts);
    if (counts.empty()) counts.push_back(as_text(value));
    lines.push_back(fmt::format("{:<15}{}", replace_all(key, "_", " "), fmt::join(counts, ", ")));
  }
  print_line(Stream::Out, flags.common.json ? dump_json(summary)
                                            : printable(fmt::to_string(fmt::join(lines, "\n"))));
  notice(fmt::format("wrote {} in {}",
                     spread.part() ? file_name(*spread.part()) + ", for `forge merge`,"
                                   : "tasks.jsonl and traces.jsonl",
                     flags.folder));
  return 0;
}

int verify(ForgeFlags& flags) {
  flags.common.read_configuration();
  const Interrupts interrupts(Interrupts::PaidCalls::Abandon);
  const auto stop = interrupts.stops().drain;
  Workers workers(Toolbox(flags.tools.sources(flags.common), stop), flags.threads(), stop);
  const auto [traces, faults] = verify_set(flags.folder, workers);
  for (const auto& fault : faults | std::views::take(faults_shown)) notice(fault);
  const JsonObject json{{"traces", traces},
                        {"verified", traces - faults.size()},
                        {"faults", JsonArray(faults.begin(), faults.end())}};
  print_line(Stream::Out, flags.common.json ? dump_json(json)
                                            : fmt::format("{} of {} traces replay to their answers",
                                                          traces - faults.size(), traces));
  return faults.empty() ? 0 : 1;
}

int check(ForgeFlags& flags) {
  flags.common.read_configuration();
  flags.figures = true;
  const Smithy smithy(flags, flags.common, {});
  const Prompts prompts;
  Instance tools(smithy.toolbox, {});
  int status = 0;
  for (const Scene& scene : smithy.repertoire.scenes()) {
    const auto [text, problem] = report_scene(scene, smithy.repertoire, prompts, tools);
    print_line(Stream::Out, printable(text));
    if (problem.empty()) continue;
    notice(fmt::format("{}: {}", scene.name, problem));
    status = 1;
  }
  return status;
}

void add_set_flags(const CommandLine& command, ForgeFlags& flags) {
  command.add("--count N", flags.count, 1, max_questions, "Tasks to make");
  command.add("--out DIR", flags.folder, "Where tasks.jsonl and traces.jsonl go");
  const auto set = command.group("SET");
  set.add("--levels SHARES", flags.levels, "Default L1=21,L2=49,L3=30");
  set.add("--disciplines SHARES", flags.disciplines,
          "Default physics=42,chemistry=31,materials=14,life=12");
  set.add("--test SHARE", flags.test, 0, 1,
          "Of program shapes, held out as the test split (default 0.1)");
  set.add("--recovery SHARE", flags.recovery, 0, 1,
          "Of traces that recover from a failed call (default 0.25)");
  set.add("--choices SHARE", flags.choices, 0, 1, "Of tasks that are multiple choice (default 0)");
  set.add("--figures", flags.figures, "Also use scenes that give their data as a figure");
  set.add("--writer MODEL", flags.writer, "Rewords the questions; with none, no model is called");
}

}  // namespace

void add_forge(const CommandLine& program) {
  const auto flags = std::make_shared<ForgeFlags>();
  const auto command =
      program.command("forge", "Make verified multi-step tasks, and traces to train on",
                      [flags] { return run_forge(*flags); });
  const auto verifying =
      command.command("verify", "Replay a set", [flags] { return verify(*flags); });
  const auto checking = command.command("check", "Try each scene out, and print a sample of it",
                                        [flags] { return check(*flags); });
  const auto merging = command.command("merge", "Make a set of its shards; repeat their flags",
                                       [flags] { return run_forge(*flags); });
  merging.add("FOLDER", flags->shards, "Where --shard wrote");
  for (const auto& each : {command, merging}) add_set_flags(each, *flags);
  flags->spread.add_to(command);
  verifying.add("DIR", flags->folder, "The set");
  for (const auto& each : {command, merging, checking}) {
    each.group("SET").add(
        "--scenes PATH", flags->scenes,
        "A file or folder of scenes, instead of the built-in ones; repeat it for more");
    each.group("SET").add("--slow", flags->slow, "Also use slow scenes, such as quantum chemistry");
  }
  for (const auto& each : {command, merging, verifying, checking}) {
    flags->tools.add_to(each);
    each.add("--concurrency N", flags->common.concurrency, 1, 256,
             "Tasks at once (default: by the cores)");
  }
  for (const auto& each : {command, merging}) flags->common.add_call_flags(each, 10);
  for (const auto& each : {verifying, checking}) flags->common.add_store_flags(each);
  command.footer(
      "Examples:\n"
      "  orrery forge --out starter\n"
      "  orrery eval starter/tasks.jsonl --method agent\n"
      "  orrery forge --count 5000 --toolkit lab.py --levels L1,L2 --out lab-set");
}

}  // namespace orrery
