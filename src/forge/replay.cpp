#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "episode/tool_use.hpp"
#include "forge/numbers.hpp"
#include "forge/trace.hpp"
#include "grading/grade.hpp"
#include "tools/references.hpp"
#include "tools/types.hpp"

namespace orrery::forge {
namespace {

// The last digits of a result may differ between processors.
bool says_the_same(std::string_view a, std::string_view b) {
  const auto close = [](double x, double y) { return is_near(x, y, 1e-6); };
  const auto words = [](std::string_view text) {
    std::string rest(text);
    std::erase_if(rest, [](char c) { return c >= '0' && c <= '9'; });
    return rest;
  };
  return a == b ||
         (words(a) == words(b) && std::ranges::equal(numbers_in(a), numbers_in(b), close));
}

std::optional<std::string> answer_fault(const Json& trace, const Json& task,
                                        const std::vector<PastResult>& results) {
  const auto reference = text_at(trace, "/result/reference");
  if (!is_reference(reference)) return "it does not say which result is the answer";
  const auto found = resolve(reference, results, "");
  if (!found) return found.error();
  const auto unit = text_at(trace, "/result/unit");
  const ScientificType* type = find_type(found->type);
  double value = number_at(*found->value, "").value_or(0);
  if (!found->unit.empty()) {
    value =
        convert_strictly(value, found->unit, unit, type ? type->temperature : Temperature::Reading)
            .value_or(0);
  }
  if (flag_at(trace, "/result/magnitude")) value = std::abs(value);

  Question question{.unit = std::string(text_at(task, "/unit"))};
  for (const auto& option : array_at(task, "/options")) question.options.push_back(as_text(option));
  const Gold gold{json_at(task, "/answer")};
  const auto key = static_cast<std::size_t>(as_text(gold.answer)[0] - 'A');
  const bool agrees = question.options.empty()
                          ? is_near(value, number_at(gold.answer, "").value_or(NAN), 1e-5)
                          : key < question.options.size() &&
                                question.options[key] == quantity_text(rounded(value, 3), unit);
  if (!agrees)
    return fmt::format("its calls give {}, which is not its task's answer",
                       quantity_text(value, unit));
  const auto reply = text_at(array_at(trace, "/messages").back(), "/content");
  if (!grade(reply, question, gold, {.tolerance = 0.001}).correct())
    return "its last reply is not its task's answer";
  return {};
}

}  // namespace

std::optional<std::string> Actor::replay(const Json& trace, const Json& task, Instance& tools) {
  const Context context{nobody_, prompts_, caller_, tools};
  tools.forget_results();
  const JsonArray& messages = array_at(trace, "/messages");
  const auto quoted = dump_json(json_at(task, "/question"));
  if (messages.size() < 3 ||
      !dump_json(messages[1]).contains(quoted.substr(1, quoted.size() - 2))) {
    return "it does not ask its task's question";
  }
  State state;
  std::vector<PastResult> results;
  for (std::size_t index = 2; index + 1 < messages.size(); index += 2) {
    const auto name = text_at(messages[index], "/tool_calls/0/function/name");
    // What a search finds changes with the catalogue, and nothing is computed from it.
    if (name == search_tool_name) continue;
    const auto arguments =
        read_arguments(json_at(messages[index], "/tool_calls/0/function/arguments"));
    const ToolResult& result = say_and_call(state, context, "", name, arguments);
    results.push_back({result.is_error ? nullptr : tools.toolbox().find(name), result.value});
    const bool meant_to_fail = json_at(messages[index], "/weight") == 0;
    const bool same = meant_to_fail
                          ? result.is_error
                          : says_the_same(result.text, text_at(messages[index + 1], "/content"));
    if (!same)
      return fmt::format("call {}, of {}, now gives: {}", index / 2, name,
                         clip(collapse_space(result.text), 200));
  }
  return answer_fault(trace, task, results);
}

}  // namespace orrery::forge
