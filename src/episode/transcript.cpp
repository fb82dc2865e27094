#include "episode/transcript.hpp"

#include "base/text.hpp"

namespace orrery {
namespace {

std::string paint(std::optional<Stream> stream, Style style, std::string_view text) {
  return stream ? styled(*stream, style, text) : printable(text);
}

std::string aside(std::optional<Stream> stream, std::string_view text) {
  return text.empty() ? "" : "\n   " + paint(stream, Style::Dim, brief(text));
}

}  // namespace

std::string brief(std::string_view text) { return clip(collapse_space(text), 600); }

std::string tell_action(int number, const Action& action, std::optional<Stream> stream) {
  std::string heading, what;
  if (const auto* call = std::get_if<CallTool>(&action.what)) {
    heading = fmt::format("{}. Call {}:", number, brief(call->tool));
    what = brief(dump_json(call->arguments));
  } else if (const auto* delegate = std::get_if<Delegate>(&action.what)) {
    heading =
        fmt::format("{}. Ask {}{}:", number, delegate->model,
                    delegate->checks ? fmt::format(" (to check step {})", delegate->checks) : "");
    what = delegate->view == View::SubQuestion     ? brief(delegate->instruction)
           : delegate->view == View::WholeQuestion ? "the whole question"
                                                   : "the question, with earlier replies";
  } else {
    return "";
  }
  return paint(stream, Style::Cyan, heading) + ' ' + printable(what) +
         aside(stream, action.reasoning);
}

std::string tell_finding(int number, const Step& step, std::optional<Stream> stream) {
  if (!step.call && !step.result) return "";
  const Finding& finding = step.finding;
  const auto confidence =
      finding.confidence ? fmt::format("confidence {:.2f}, ", *finding.confidence) : "";
  const bool good = step.result ? !step.result->is_error : step.usable();
  const auto result = step.result ? step.result->text
                      : good      ? finding.answer
                                  : "no answer: " + finding.evidence;
  return fmt::format("{}. → {} {}{}", number,
                     paint(stream, good ? Style::Green : Style::Red, brief(result)),
                     paint(stream, Style::Dim, fmt::format("({}{})", confidence, step.cost())),
                     aside(stream, step.usable() ? finding.evidence : ""));
}

}  // namespace orrery
