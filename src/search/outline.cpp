#include "search/outline.hpp"

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

std::string brief(std::string_view text) { return clip(collapse_space(text), 50); }

std::string deed(const Step& step) {
  if (const auto* submit = std::get_if<Submit>(&step.action.what))
    return "submit " + brief(submit->answer);
  const auto asked =
      step.delegation() ? step.delegation()->instruction : dump_json(step.tool_call()->arguments);
  return fmt::format("{}{}{} -> {}", brief(step.source()), asked.empty() ? "" : ": ", brief(asked),
                     brief(step.usable() ? step.finding.answer : step.finding.evidence));
}

void add_children(std::string& text, const SearchTree& tree, int parent) {
  for (const int child : tree.nodes[parent].children) {
    const Node& node = tree.nodes[child];
    const NodeTurn& turn = tree.turns[child];
    const auto advantage = node.advantage ? fmt::format("{:+.3f}", *node.advantage)
                           : node.pruned  ? "pruned"
                                          : "-";
    text +=
        fmt::format("\n{:>7} {:>9} {:{}}", node.value ? fmt::format("{:.3f}", *node.value) : "-",
                    advantage, "", 2 * node.depth - 1);
    for (const Step& step : turn.steps)
      text += (&step == turn.steps.data() ? "" : "; ") + deed(step);
    if (turn.outcome) text += fmt::format(" ({})", name_of(*turn.outcome));
    add_children(text, tree, child);
  }
}

}  // namespace

std::string outline(const SearchTree& tree) {
  std::string text = tree.question.text + "\n\n return advantage  action";
  add_children(text, tree, 0);
  return printable(text);
}

}  // namespace orrery
