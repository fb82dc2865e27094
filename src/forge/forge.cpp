#include "forge/forge.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <unordered_set>

#include "base/console.hpp"
#include "base/text.hpp"
#include "forge/sampler.hpp"
#include "forge/trace.hpp"

namespace orrery::forge {
namespace {

constexpr std::size_t forged_at_once = 512;
constexpr int most_attempts = 600;

// A level of a discipline.
struct Cell {
  std::string level;
  std::string discipline;
  double share = 0;
  std::size_t least_parts = 1;
  std::size_t most_parts = 3;
  std::vector<const Scene*> goals;
  std::size_t count = 0;
};

double total(const Shares& shares) {
  return std::ranges::fold_left(shares | std::views::values, 0.0, std::plus());
}

void choose_goals(Cell& cell, const Repertoire& repertoire) {
  std::size_t longest = 0;
  std::set<std::string> disciplines;
  for (const Scene& scene : repertoire.scenes()) {
    const auto& entry = repertoire[scene];
    if (entry.askable.empty()) continue;
    disciplines.insert(scene.discipline);
    if (scene.discipline != cell.discipline) continue;
    longest = std::max(longest, entry.most_parts);
    if (entry.most_parts >= cell.least_parts && entry.least_parts <= cell.most_parts)
      cell.goals.push_back(&scene);
  }
  if (longest == 0) {
    throw bad_input("no tool of {} gives a number to ask for; --disciplines can name {}",
                    cell.discipline, fmt::join(disciplines, ", "));
  }
  if (cell.goals.empty()) {
    throw bad_input(
        "{} takes {} to {} steps, but in {} the longest chain of outputs that fit inputs has {}; "
        "add tools whose types connect, or leave {} out of --levels",
        cell.level, cell.least_parts, cell.most_parts, cell.discipline, longest, cell.level);
  }
}

std::vector<Cell> make_cells(const SetOptions& options, const Repertoire& repertoire) {
  static const std::map<std::string, std::array<std::size_t, 2>> sizes{
      {"L1", {1, 3}}, {"L2", {4, 7}}, {"L3", {8, max_parts}}};
  std::vector<Cell> cells;
  for (const auto& [level, weight] : options.levels) {
    if (!sizes.contains(level))
      throw bad_input("there is no level {}; there are L1, L2 and L3", level);
    for (const auto& [discipline, other_weight] : options.disciplines) {
      const double share =
          weight / total(options.levels) * other_weight / total(options.disciplines);
      if (share == 0) continue;
      choose_goals(
          cells.emplace_back(level, discipline, share, sizes.at(level)[0], sizes.at(level)[1]),
          repertoire);
    }
  }
  return cells;
}

// The cell that is furthest behind its share, so that the start of a set is a fair set too.
const Cell& next_cell(std::vector<Cell>& cells, std::size_t made) {
  Cell& cell = *std::ranges::max_element(cells, {}, [&](const Cell& c) {
    return c.share * static_cast<double>(made + 1) - static_cast<double>(c.count);
  });
  ++cell.count;
  return cell;
}

// One place in the set, and what fills it.
struct Job : Draft {
  std::size_t index = 0;
  const Cell* cell = nullptr;
};

class Smith {
 public:
  Smith(const SetOptions& options, const Repertoire& repertoire, const Prompts& prompts)
      : options_(options), repertoire_(repertoire), prompts_(prompts), actor_(prompts) {}

  // Goes on from the job's last attempt until it has a task that is not among those `seen`.
  void fill(Job& job, const std::unordered_set<std::int64_t>& seen, Instance& tools) {
    const Cell& cell = *job.cell;
    while (job.attempts++ < most_attempts) {
      Dice dice(fmt::format("{} {} {}", options_.seed, job.index, job.attempts));
      const auto wanted = cell.least_parts + dice.below(cell.most_parts - cell.least_parts + 1);
      auto program = sample_program(repertoire_, *dice.pick(cell.goals), cell.least_parts, wanted,
                                    dice, tools);
      if (!program) continue;
      Task task = write_task(std::move(*program), prompts_, tools);
      const auto& images = task.question.images;
      job.digest =
          digest_prefix(sha256(task.question.text + (images.empty() ? "" : images[0]->hash)));
      if (seen.contains(job.digest) || wording_fault(task, task.question.text, tools.toolbox()))
        continue;
      if (finish(job, task, dice, tools)) return;
    }
    throw bad_input(
        "{} tries found no further {} task in {}: its tools and their ranges allow too few. "
        "Ask for fewer with --count, --levels or --disciplines",
        most_attempts, cell.level, cell.discipline);
  }

 private:
  bool finish(Job& job, Task& task, Dice& dice, Instance& tools) {
    task.question.id = task_id(options_.seed, job.index);
    if (dice.chance(options_.choices)) add_options(task, dice, tools);
    const bool reworded = options_.writer && reword(task, tools.toolbox());
    const bool stumbles = dice.chance(options_.recovery);
    auto solution = actor_.solve(task, stumbles, dice, tools);
    if (!solution) return false;

    job.task = to_json(task);
    // By the shape alone, so that a set of any seed can be tested on the held-out tasks of another.
    job.task["split"] = Dice(task.program.shape()).chance(options_.test) ? "test" : "train";
    if (reworded) job.task["writer"] = options_.writer->spec().name;
    const Image figure = task.question.images.empty() ? nullptr : task.question.images[0];
    job.figure = figure ? figure->bytes : "";
    if (figure)
      job.task["images"] = JsonArray{fmt::format("images/{}.png", figure->hash.substr(0, 16))};
    JsonObject trace{{"version", trace_version}};
    for (const auto* key : {"id", "split", "discipline", "level", "shape"})
      trace[key] = job.task.at(key);
    for (auto& member : *solution) trace[member.key()] = std::move(member.value());
    job.trace = dump_json(Json(std::move(trace))) + '\n';
    return true;
  }

  // The writer is told once what was wrong. If it fails again, the scenes' own wording stays.
  bool reword(Task& task, const Toolbox& toolbox) const {
    const auto& discipline = task.question.discipline;
    const auto rubric = SetOptions().disciplines.contains(discipline) ? discipline : "general";
    Request request{.messages = {{Role::System,
                                  {{prompts_.render("forge.writer")},
                                   {prompts_.render("forge.rubric_" + rubric)}}},
                                 {Role::User, {{task.question.text}}}}};
    Caller caller(*options_.gateway, task.question.id, 0);
    for (int attempt = 0; attempt < 2; ++attempt) {
      const Call call = caller.call(*options_.writer, request);
      if (!call.reply)
        throw stopped("the writer {} failed: {}", call.model, call.reply.error().message);
      if (mishap(call)) return false;
      const auto text = trim(call.reply->text);
      const auto fault = wording_fault(task, text, toolbox);
      if (!fault) {
        task.question.text = text;
        return true;
      }
      request.messages.push_back(as_message(*call.reply));
      request.messages.push_back(
          {Role::User, {{prompts_.render("forge.rewrite", {{"fault", *fault}})}}});
    }
    return false;
  }

  const SetOptions& options_;
  const Repertoire& repertoire_;
  const Prompts& prompts_;
  Actor actor_;
};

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

void make_folder(const Path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) throw bad_input("cannot make the folder {}: {}", folder.string(), error.message());
}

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
  auto cells = make_cells(options, repertoire);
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
  auto cells = make_cells(options, repertoire);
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
        create_directory(folder / "images");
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
