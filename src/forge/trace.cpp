#include "forge/trace.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "episode/tool_use.hpp"
#include "forge/numbers.hpp"
#include "grading/grade.hpp"
#include "models/providers/chat.hpp"
#include "policies/agent.hpp"
#include "tools/references.hpp"

namespace orrery::forge {
namespace {

// One of the slips that models make: a wrong name, a missing argument, a quantity of the wrong
// dimension, an output that does not exist, or the wrong tool.
CallTool slip(const Tool& tool, JsonObject arguments, const std::vector<const Tool*>& offered,
              Dice& dice) {
  if (arguments.empty() || dice.chance(0.25)) return {dice.pick(offered)->name, arguments};
  auto& [key, value] = *(arguments.begin() + dice.below(arguments.size()));
  const std::string name(key);
  const Port port = input_of(tool, name);
  const auto text = as_text(value);
  const bool misnames = dice.chance(0.3);
  if (!misnames && is_reference(text)) {
    value = text.substr(0, text.find('.')) + dice.pick(std::array{".value", ".result"});
  } else if (!misnames && value.is_number() && !port.unit.empty() && dice.chance(0.5)) {
    value = fmt::format("{} {}/{}", text, port.unit, dice.pick(std::array{"s", "m", "mol"}));
  } else {
    const auto other = port.type.empty() || port.type == name
                           ? name + "_value"
                           : port.type.substr(0, port.type.find('['));
    if (misnames) arguments.emplace(other, Json(value));
    arguments.erase(name);
  }
  return {tool.name, arguments};
}

class Performance {
 public:
  Performance(const Task& task, const Context& context)
      : task_(task),
        context_(context),
        state_{task.question},
        references_(task.program.parts.size()) {
    context.tools.forget_results();
    const auto first_tools = agent_conversation(state_, context, false).tools;
    for (const auto& declared : first_tools) {
      if (const Tool* tool = toolbox().find(declared.name)) offered_.push_back(tool);
    }
    others_shown_ = first_tools.size() - offered_.size();
    for (const auto& result : task.results) {
      words_ += fmt::format("{}. {}\n", &result - task.results.data() + 1,
                            aim("forge.plan_line", result));
    }
    words_ = context.prompts.render("forge.plan", {{"steps", trim(words_)}}) + "\n\n";
  }

  // With `dice`, it slips first.
  bool perform(std::size_t index, Dice* dice) {
    const Scene& scene = *task_.program.parts[index].scene;
    const Tool& tool = *scene.call.tool;
    const auto& result =
        *std::ranges::find(task_.results, index, [](const Result& r) { return r.link.part; });
    if (!std::ranges::contains(offered_, &tool) && !search_for(tool, result)) return false;
    const Json arguments = arguments_of(scene.call, task_.program, index, references_);
    words_ += aim("forge.next", result);
    if (dice) {
      const CallTool wrong = slip(tool, arguments.get_object(), offered_, *dice);
      if (!call(wrong.tool, wrong.arguments).is_error) return false;
      words_ = context_.prompts.render(wrong.tool == tool.name ? "forge.mend" : "forge.switch");
    }
    const ToolResult& outcome = call(tool.name, arguments);
    references_[index] = reference_to(calls_ - 1);
    if (outcome.is_error) return false;
    if (index != 0) return true;
    Program played = task_.program;
    played.parts[0].outputs = std::make_shared<const Json>(outcome.value);
    return is_near(played.number(played.goal()).value_or(0),
                   task_.program.number(played.goal()).value(), 1e-7);
  }

  std::optional<JsonObject> conclude() {
    const Find& asked = task_.program.find(task_.program.goal());
    const auto value = task_.value_text(task_.program.goal());
    const auto boxed = task_.question.options.empty() ? value : as_text(task_.gold.answer);
    const auto reply = context_.prompts.render(
        "forge.conclusion", {{"what", asked.what}, {"value", value}, {"answer", boxed}});
    if (!grade(reply, task_.question, task_.gold, {.tolerance = 0.001}).correct()) return {};

    Request request = agent_conversation(state_, context_, false);
    request.messages.push_back({Role::Assistant, {{reply}}});
    JsonObject body = as_chat(request);
    JsonArray& messages = body.at("messages").as_array();
    for (std::size_t index = 1; index < messages.size(); ++index) {
      if (request.messages[index].is_error) messages[index - 1].as_object()["weight"] = 0;
    }
    JsonObject trace{
        {"recovery", std::ranges::contains(request.messages, true, &Message::is_error)},
        {"result", JsonObject{{"reference", references_[0] + "." + asked.path},
                              {"unit", asked.unit},
                              {"magnitude", asked.magnitude}}}};
    shown_.push_back(request.tools.size());
    trace["tools_shown"] = std::move(shown_);
    trace["messages"] = std::move(messages);
    trace["tools"] = std::move(body["tools"]);
    return trace;
  }

 private:
  const Toolbox& toolbox() const { return context_.tools.toolbox(); }

  std::string aim(std::string_view prompt, const Result& result) const {
    const auto& what = task_.program.find(result.link).what;
    return context_.prompts.render(
        prompt, {{"what", result.symbol.empty() ? what : result.symbol + ", " + what}});
  }

  const ToolResult& call(std::string_view tool, const Json& arguments) {
    shown_.push_back(offered_.size() + others_shown_);
    calls_ += tool == search_tool_name ? 0 : 1;
    return say_and_call(state_, context_, std::exchange(words_, ""), tool, arguments);
  }

  // By the question's own words where they find it.
  bool search_for(const Tool& tool, const Result& result) {
    const auto& what = task_.program.find(result.link).what;
    for (const auto& query : {what, replace_all(tool.name, "_", " ")}) {
      const Json arguments = JsonObject{{"query", query}};
      const State asking{
          .steps = {{.action = {CallTool{std::string(search_tool_name), arguments}}}}};
      auto found = with_found_tools(offered_, asking, toolbox());
      if (!std::ranges::contains(found, &tool)) continue;
      words_ += aim("forge.search", result);
      call(search_tool_name, arguments);
      offered_ = std::move(found);
      return true;
    }
    return false;
  }

  const Task& task_;
  const Context& context_;
  State state_;

  std::vector<const Tool*> offered_;
  std::size_t others_shown_ = 0;         // the search itself
  JsonArray shown_;                      // at each turn, how many tools
  std::vector<std::string> references_;  // for each part
  std::size_t calls_ = 0;                // that the instance has numbered
  std::string words_;                    // of the coming turn
};

}  // namespace

const ToolResult& say_and_call(State& state, const Context& context, std::string_view said,
                               std::string_view tool, const Json& arguments) {
  const std::string words(said);
  const auto id = fmt::format("call_{}", state.size() + 1);
  const Reply reply{.text = words, .tool_calls = {{id, std::string(tool), dump_json(arguments)}}};
  step(state, {{{CallTool{std::string(tool), arguments, id}, words}}, {Call{.reply = reply}}},
       context);
  return state.steps.back().result.value();
}

Actor::Actor(const Prompts& prompts)
    : prompts_(prompts),
      store_(folder_.path()),
      gateway_(store_, open_run(store_, "forge", "", {}, ""), {}),
      caller_(gateway_, "", 0) {}

std::optional<JsonObject> Actor::solve(const Task& task, bool stumbles, Dice& dice,
                                       Instance& tools) {
  const Context context{nobody_, prompts_, caller_, tools};
  const auto order = task.program.order();
  // A slip may do no harm, and is then no lesson. After a few such, the trace goes without one.
  for (int slips_left = stumbles ? 4 : 0; slips_left >= 0; --slips_left) {
    const auto slips_at = slips_left > 0 ? dice.pick(order) : order.size();
    Performance performance(task, context);
    const auto performs = [&](std::size_t part) {
      return performance.perform(part, part == slips_at ? &dice : nullptr);
    };
    if (std::ranges::all_of(order, performs)) return performance.conclude();
  }
  return {};
}

}  // namespace orrery::forge
