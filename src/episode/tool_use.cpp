#include "episode/tool_use.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "episode/model_json.hpp"

namespace orrery {
namespace {

constexpr std::size_t tools_a_search = 6;
// Every later request carries them all, and providers limit a request's images.
constexpr std::size_t most_pictures = 12;

const Tool& search_tool() {
  static const Tool tool{
      .name = std::string(search_tool_name),
      .description = "Finds more tools, by a few words on what they should do.",
      .stage = Stage::Query,
      .schema = parse_json(R"({"type": "object", "properties": {"query": {"type": "string"}},
                                         "required": ["query"]})")
                    .value()};
  return tool;
}

void add_once(std::vector<const Tool*>& tools, const Tool* tool) {
  if (tool && !std::ranges::contains(tools, tool)) tools.push_back(tool);
}

bool is_search(const CallTool& call, const Toolbox& toolbox) {
  return call.tool == search_tool_name && !toolbox.find(call.tool);
}

std::vector<const Tool*> found_by(const CallTool& search, const Toolbox& toolbox) {
  return toolbox.search(text_at(search.arguments, "/query"), tools_a_search);
}

// "list of number". What has no short form stays JSON Schema.
std::string kind_of(const Json& schema) {
  const JsonArray& types = array_at(schema, "/type");
  const auto type = as_text(types.empty() ? json_at(schema, "/type") : types.front());
  const auto has = [&](std::string_view pointer) { return !json_at(schema, pointer).is_null(); };
  if (has("/enum")) return "one of " + dump_json(json_at(schema, "/enum"));
  if (type == "array" && has("/items")) return "list of " + kind_of(json_at(schema, "/items"));
  return type.empty() || has("/properties") || has("/prefixItems") ? dump_json(schema) : type;
}

// Half the tokens of the schema, which small models also tend to copy in place of values.
std::string arguments_of(const Tool& tool) {
  std::string text;
  for (const auto& [name, schema] : object_at(tool.schema, "/properties")) {
    const bool required = std::ranges::contains(array_at(tool.schema, "/required"), Json(name));
    const Json& usual = json_at(schema, "/default");
    text +=
        fmt::format("\n  {} ({}{}{}) {}", std::string_view(name), kind_of(schema),
                    required ? "" : ", optional", usual.is_null() ? "" : ": " + dump_json(usual),
                    collapse_space(text_at(schema, "/description")));
  }
  return text;
}

// The same call has failed, and no call since has succeeded and so might have mended the cause.
const Step* earlier_failure(const State& state, const CallTool& call) {
  for (const auto& step : state.steps | std::views::reverse) {
    if (!step.result) continue;
    if (step.usable()) break;
    if (step.result->is_error && step.source() == call.tool &&
        step.tool_call()->arguments == call.arguments) {
      return &step;
    }
  }
  return nullptr;
}

}  // namespace

std::vector<const Tool*> first_tools(const Question& question, const Toolbox& toolbox,
                                     std::size_t count) {
  std::vector<const Tool*> tools;
  if (toolbox.tools().size() <= count) {
    for (const auto& tool : toolbox.tools()) tools.push_back(&tool);
    return tools;
  }
  // The user gave them for a reason, which the question's words may not show.
  if (auto own = toolbox.users_tools(); own.size() <= count) tools = std::move(own);
  for (const Tool* tool : toolbox.search(question.text, count)) add_once(tools, tool);
  add_once(tools, toolbox.find("execute_code"));
  if (!question.files.empty()) add_once(tools, toolbox.find("read_file"));
  tools.push_back(&search_tool());
  return tools;
}

std::vector<const Tool*> with_found_tools(std::vector<const Tool*> shown, const State& state,
                                          const Toolbox& toolbox) {
  for (const auto& step : state.steps) {
    if (!step.tool_call() || !is_search(*step.tool_call(), toolbox)) continue;
    for (const Tool* tool : found_by(*step.tool_call(), toolbox)) add_once(shown, tool);
  }
  return shown;
}

std::string list_tools(const std::vector<const Tool*>& tools, const Prompts& prompts) {
  std::string entries;
  for (const Tool* tool : tools) {
    entries += prompts.render("tools.entry", {{"name", tool->name},
                                              {"description", collapse_space(tool->description)},
                                              {"arguments", arguments_of(*tool)}});
    entries += '\n';
  }
  return prompts.render("tools.list", {{"tools", trim(entries)}});
}

void add_files_note(std::vector<Part>& parts, const Question& question, const Prompts& prompts) {
  if (question.files.empty()) return;
  parts.push_back({prompts.render("tools.files",
                                  {{"files", fmt::to_string(fmt::join(question.files, ", "))}})});
}

void add_pictures(std::vector<Part>& parts, const State& state, int number, const Model& reader,
                  const Prompts& prompts) {
  const auto& result = state.step(number).result;
  if (!result || result->images.empty()) return;
  std::size_t so_far = 0;
  for (int earlier = 1; earlier <= number; ++earlier) {
    if (const auto& made = state.step(earlier).result) so_far += made->images.size();
  }
  if (is_blind(reader) || so_far > most_pictures) {
    parts.push_back({prompts.render("tools.unseen_pictures")});
    return;
  }
  for (const auto& image : result->images) parts.push_back({.image = image});
}

Json read_arguments(const Json& given) {
  if (given.is_object()) return given;
  const auto text = as_text(given);
  if (trim(text).empty()) return JsonObject();
  // Valid JSON is taken at its word: in code, \n before a name is a line break and not LaTeX.
  if (auto exact = parse_json(text); exact && exact->is_object()) return std::move(*exact);
  return find_json_object(text, {}).value_or(given);
}

void run_tool(const State& state, Step& step, const Context& context) {
  const CallTool& call = *step.tool_call();
  const Toolbox& toolbox = context.tools.toolbox();
  const Prompts& prompts = context.prompts;
  if (is_search(call, toolbox)) {
    const auto found = found_by(call, toolbox);
    step.result = {.text = found.empty() ? prompts.render("tools.none_found")
                                         : list_tools(found, prompts)};
    step.finding = {.evidence = "only searched for tools"};
    return;
  }
  const Step* failure = context.repeats_failed_calls ? nullptr : earlier_failure(state, call);
  if (failure) {
    step.result = {
        .is_error = true,
        .text = prompts.render("tools.repeated_failure", {{"error", failure->finding.evidence}})};
    step.finding = failure->finding;
    return;
  }
  step.result = context.tools.call(call.tool, call.arguments);
  step.finding = step.result->is_error
                     ? Finding{.evidence = step.result->text}
                     : Finding{.ending = Ending::Answered, .answer = step.result->text};
}

}  // namespace orrery
