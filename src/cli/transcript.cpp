#include "cli/transcript.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "episode/support.hpp"

namespace orrery {
namespace {

std::string brief(std::string_view text) { return clip(collapse_space(text), 600); }

void print_aside(Stream stream, std::string_view text) {
  if (!text.empty()) print_line(stream, "   " + styled(stream, Style::Dim, brief(text)));
}

void print_field(std::string_view label, std::string_view text) {
  if (text.empty()) return;
  print_line(Stream::Out, styled(Stream::Out, Style::Bold, label) + ' ' + printable(text));
}

// "B. the option's text"
std::string spelled_out(const std::string& answer, const Question& question) {
  if (question.options.empty()) return answer;
  std::vector<std::string> chosen;
  for (const char letter : answer) {
    chosen.push_back(fmt::format("{}. {}", letter, question.options.at(letter - 'A')));
  }
  return fmt::to_string(fmt::join(chosen, "; "));
}

}  // namespace

void print_action(Stream stream, int number, const Action& action) {
  if (const auto* call = std::get_if<CallTool>(&action.what)) {
    const auto heading = fmt::format("{}. Call {}:", number, brief(call->tool));
    print_line(stream, styled(stream, Style::Cyan, heading) + ' ' +
                           printable(brief(dump_json(call->arguments))));
    print_aside(stream, action.reasoning);
  }
  const auto* delegate = std::get_if<Delegate>(&action.what);
  if (!delegate) return;
  const auto heading =
      fmt::format("{}. Ask {}{}:", number, delegate->model,
                  delegate->checks ? fmt::format(" (to check step {})", delegate->checks) : "");
  const auto what = delegate->view == View::SubQuestion     ? brief(delegate->instruction)
                    : delegate->view == View::WholeQuestion ? "the whole question"
                                                            : "the question, with earlier replies";
  print_line(stream, styled(stream, Style::Cyan, heading) + ' ' + printable(what));
  print_aside(stream, action.reasoning);
}

void print_finding(Stream stream, int number, const Step& step) {
  if (!step.call && !step.result) return;
  const Finding& finding = step.finding;
  const auto confidence =
      finding.confidence ? fmt::format("confidence {:.2f}, ", *finding.confidence) : "";
  const bool good = step.result ? !step.result->is_error : step.usable();
  const auto result = step.result ? step.result->text
                      : good      ? finding.answer
                                  : "no answer: " + finding.evidence;
  print_line(stream, fmt::format("{}. → {} {}", number,
                                 styled(stream, good ? Style::Green : Style::Red, brief(result)),
                                 styled(stream, Style::Dim,
                                        fmt::format("({}{})", confidence, step.cost()))));
  if (step.usable()) print_aside(stream, finding.evidence);
}

void print_conclusion(const State& state) {
  const Submit& submit = *state.submission();
  const auto& reasoning = state.steps.back().action.reasoning;
  if (submit.ending != Ending::Answered) {
    print_field("No answer:", reasoning);
    return;
  }
  print_field("Answer:", spelled_out(submit.answer, state.question) + '\n');
  if (submit.confidence) {
    print_field("Confidence:", fmt::format("{:.0f}%, on questions like those it was fitted on",
                                           std::min(99.0, 100 * *submit.confidence)));
  }
  print_field("Why:", reasoning);
  for (const int number : submit.evidence) {
    const Step& step = state.step(number);
    print_field("Evidence:",
                fmt::format("step {}, {}: {}", number, step.source(), brief(step.finding.answer)));
  }
  print_field("Would be overturned by:", submit.would_overturn);
  const CrossCheck check = cross_check(state);
  print_field("Cross-checked:", fmt::format("{} ({})", check.done ? "yes" : "no", check.summary));
  if (!check.done) print_field("The orchestrator on that:", submit.cross_check);
}

Watcher live_transcript() {
  const auto decided = [](const State& state, const Decision& decision) {
    int number = state.size();
    for (const auto& action : decision.actions) print_action(Stream::Err, ++number, action);
    set_status_line("waiting for the reply…");
  };
  const auto stepped = [](const State& state) {
    for (int number = 1; number <= state.size(); ++number) {
      const Step& step = state.step(number);
      if (step.turn == state.steps.back().turn) print_finding(Stream::Err, number, step);
    }
    set_status_line(state.submission() ? "" : "choosing the next step…");
  };
  return {decided, stepped};
}

}  // namespace orrery
