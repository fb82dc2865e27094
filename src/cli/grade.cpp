#include "grading/grade.hpp"

#include <algorithm>
#include <memory>

#include "base/console.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/grading_flags.hpp"
#include "evaluation/judge.hpp"
#include "evaluation/table.hpp"
#include "grading/cases.hpp"

namespace orrery {
namespace {

struct GradeOptions {
  std::string file;
  Options common;
  GradingFlags grading;
};

struct Graded {
  std::string id;
  Verdict verdict;
  bool judged = false;
};

using Undecided = std::vector<std::pair<std::size_t, GradingCase>>;

void ask_judge(const GradeOptions& options, const Undecided& undecided, std::vector<Graded>& all) {
  Workbench bench(options.common, Interrupts::PaidCalls::Await);
  const Grader grader = options.grading.open_grader(bench);
  Sha256 cases;
  for (const auto& [index, one] : undecided) cases.add(one.response + dump_json(one.gold.answer));
  const JsonObject settings{{"cases", cases.finish()}, {"grading", grader.settings(bench.prompts)}};
  Gateway gateway = bench.open_gateway(bench.open_run("grade", options.file, settings), true);
  parallel_for(undecided.size(), bench.options.threads(), [&](std::size_t number) {
    const auto& [index, one] = undecided[number];
    Caller caller(gateway, one.question.id, 0);
    Judge judge(*grader.judge, bench.prompts, caller);
    all[index].judged =
        judge.settle(all[index].verdict, one.question, one.gold, grader.rules.tolerance);
    if (judge.failure()) throw stopped("the judge: {}", judge.failure()->message);
  });
  notice(
      fmt::format("the judge was shown {} cases; {} paid now", undecided.size(), gateway.spent()));
}

void print_json(const std::vector<Graded>& all) {
  for (const auto& [id, verdict, judged] : all) {
    auto line = to_json(verdict);
    if (!id.empty()) line["id"] = id;
    if (judged) line["judged"] = true;
    print_line(Stream::Out, dump_json(line));
  }
}

void print_table(const std::vector<Graded>& all) {
  Table table{"", {"case", "verdict", "answer", "reason"}, {}, 4};
  std::array<int, names(Verdict::Kind{}).size()> counts{};
  for (const auto& [id, verdict, judged] : all) {
    ++counts.at(static_cast<std::size_t>(verdict.kind));
    table.rows.push_back({id.empty() ? fmt::to_string(table.rows.size() + 1) : clip(id, 60),
                          std::string(name_of(verdict.kind)), clip(verdict.extracted, 31),
                          (judged ? "the judge: " : "") + clip(verdict.reason, 100)});
  }
  const auto [correct, wrong, no_answer, undecided] = counts;
  print_line(
      Stream::Out,
      fmt::format("{}\n\n{} of {} correct ({}); {} wrong, {} without an answer, {} undecided",
                  to_text({table}), correct, all.size(),
                  percent(correct / static_cast<double>(all.size())), wrong, no_answer, undecided));
}

int grade_file(const GradeOptions& options) {
  const GradingOptions rules = options.grading.rules();
  const bool has_judge = !options.grading.judge.empty();
  const Path path = options.file == "-" ? "/dev/stdin" : options.file;
  // Nothing is printed until the whole file has been read, so that no total leaves a case out.
  std::vector<Graded> all;
  Undecided undecided;
  read_grading_cases(path, [&](const GradingCase& one) {
    all.push_back({one.question.id, grade(one.response, one.question, one.gold, rules)});
    if (has_judge && all.back().verdict.kind == Verdict::Kind::Undecided) {
      undecided.emplace_back(all.size() - 1, one);
    }
  });
  if (all.empty()) throw bad_input("{} holds nothing to grade", path.string());
  if (has_judge) ask_judge(options, undecided, all);
  options.common.json ? print_json(all) : print_table(all);
  return 0;
}

}  // namespace

void add_grade(const CommandLine& program) {
  const auto options = std::make_shared<GradeOptions>();
  const auto command = program.command("grade", "Grade replies against gold answers",
                                       [options] { return grade_file(*options); });
  command.add("FILE", options->file, "JSON lines with `gold` and `response`; - for standard input");
  options->grading.add_to(command);
  options->common.add_call_flags(command, 10);
  options->common.add_concurrency_flag(command);
  command.footer(
      "Optional fields: id, question, options, multiple, unit, kind.\n"
      "Example:\n"
      R"(  echo '{"gold": "1.3 T", "response": "Answer: 1300 mT"}' | orrery grade -)");
}

}  // namespace orrery
