#include "grading/grade.hpp"

#include <array>
#include <memory>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "grading/cases.hpp"

namespace orrery {
namespace {

struct GradeOptions {
  std::string file;
  std::optional<double> tolerance;
  bool json = false;
};

struct Graded {
  std::string id;
  Verdict verdict;
};

void print_json(const std::vector<Graded>& all) {
  for (const auto& [id, verdict] : all) {
    auto line = to_json(verdict);
    if (!id.empty()) line["id"] = id;
    print_line(Stream::Out, dump_json(line));
  }
}

void print_table(const std::vector<Graded>& all) {
  constexpr std::array colours{Style::Green, Style::Red, Style::Yellow, Style::Cyan};
  const auto cell = [](std::string_view text, std::size_t bytes) {
    return printable(clip(collapse_space(text), bytes));
  };
  print_line(Stream::Out,
             fmt::format("{:<12} {:<10} {:<32} {}", "case", "verdict", "answer", "reason"));
  std::array<int, colours.size()> counts{};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto& [id, verdict] = all[i];
    const auto kind = static_cast<std::size_t>(verdict.kind);
    ++counts.at(kind);
    const auto name =
        styled(Stream::Out, colours.at(kind), fmt::format("{:<10}", name_of(verdict.kind)));
    print_line(Stream::Out,
               fmt::format("{:<12} {} {:<32} {}", id.empty() ? fmt::to_string(i + 1) : cell(id, 60),
                           name, cell(verdict.extracted, 31), cell(verdict.reason, 100)));
  }
  const auto [correct, wrong, no_answer, undecided] = counts;
  print_line(
      Stream::Out,
      fmt::format("\n{} of {} correct ({:.1f}%); {} wrong, {} without an answer, {} undecided",
                  correct, all.size(), 100.0 * correct / static_cast<double>(all.size()), wrong,
                  no_answer, undecided));
}

int grade_file(const GradeOptions& options) {
  GradingOptions grading;
  grading.tolerance = options.tolerance.value_or(grading.tolerance);
  const Path path = options.file == "-" ? "/dev/stdin" : options.file;
  // Nothing is printed until the whole file has been read, so that no total leaves a case out.
  std::vector<Graded> all;
  read_grading_cases(path, [&](const GradingCase& one) {
    all.push_back({one.question.id, grade(one.response, one.question, one.gold, grading)});
  });
  if (all.empty()) throw bad_input("{} holds nothing to grade", path.string());
  if (options.json) {
    print_json(all);
  } else {
    print_table(all);
  }
  return 0;
}

}  // namespace

void add_grade(const CommandLine& program) {
  const auto options = std::make_shared<GradeOptions>();
  const auto command =
      program.command("grade", "Grade replies against gold answers, by rules alone",
                      [options] { return grade_file(*options); });
  command.add("FILE", options->file, "JSON lines with `gold` and `response`; - for standard input");
  command.add("--tolerance SHARE", options->tolerance, 0, 1,
              "How far a quantity may be from its gold (default 0.05, which is 5%)");
  command.add("--json", options->json, "Print one JSON object a case");
  command.footer(
      "Optional fields: id, question, options, multiple, unit, kind.\n"
      "Example:\n"
      R"(  echo '{"gold": "1.3 T", "response": "Answer: 1300 mT"}' | orrery grade -)");
}

}  // namespace orrery
