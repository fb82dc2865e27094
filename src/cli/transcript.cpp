#include "cli/transcript.hpp"

#include <fmt/ranges.h>

#include "episode/support.hpp"
#include "episode/transcript.hpp"

namespace orrery {
namespace {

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
  if (const auto text = tell_action(number, action, stream); !text.empty())
    print_line(stream, text);
}

void print_finding(Stream stream, int number, const Step& step) {
  if (const auto text = tell_finding(number, step, stream); !text.empty()) print_line(stream, text);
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
