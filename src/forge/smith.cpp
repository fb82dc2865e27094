#include "forge/smith.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "forge/sampler.hpp"

namespace orrery::forge {
namespace {

constexpr int most_attempts = 600;

}  // namespace

void Smith::fill(Job& job, const std::unordered_set<std::int64_t>& seen, Instance& tools) {
  const Cell& cell = *job.cell;
  while (job.attempts++ < most_attempts) {
    Dice dice(fmt::format("{} {} {}", options_.seed, job.index, job.attempts));
    const auto wanted = cell.least_parts + dice.below(cell.most_parts - cell.least_parts + 1);
    auto program =
        sample_program(repertoire_, *dice.pick(cell.goals), cell.least_parts, wanted, dice, tools);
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

bool Smith::finish(Job& job, Task& task, Dice& dice, Instance& tools) {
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
bool Smith::reword(Task& task, const Toolbox& toolbox) const {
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

}  // namespace orrery::forge
