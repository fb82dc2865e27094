#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "models/call.hpp"
#include "questions/question.hpp"
#include "tools/tool.hpp"

// Steps are numbered from 1, as models and users see them.
namespace orrery {

enum class TaskType { Calculation, SciReasoning, VisionReasoning };
constexpr auto names(TaskType) {
  return std::array{"CALCULATION", "SCI_REASONING", "VISION_REASONING"};
}

// What an expert sees besides the question's text and figures. It never sees Action::reasoning.
enum class View {
  SubQuestion,    // an instruction, and no options
  WholeQuestion,  // the options
  WithPeers,      // the options, earlier replies, and an instruction on what to do with them
};
constexpr auto names(View) { return std::array{"sub_question", "whole_question", "with_peers"}; }

struct Delegate {
  std::string model;
  View view = View::WholeQuestion;
  std::string instruction;
  TaskType task_type = TaskType::SciReasoning;
  std::vector<int> peers;  // the steps whose replies it shows
  int checks = 0;          // the step that this is a second opinion on, if any

  bool operator==(const Delegate&) const = default;
};

struct CallTool {
  std::string tool;
  Json arguments;
  std::string call_id;  // the provider's, for a native function call
};

enum class Ending { Answered, NoAnswer, Truncated, Blocked, Failed };
constexpr auto names(Ending) {
  return std::array{"answered", "no_answer", "truncated", "blocked", "failed"};
}

struct Submit {
  Ending ending = Ending::Answered;
  std::string answer;         // as extract_answer gives it
  std::string text;           // the policy's own text that it was read from, if any
  std::vector<int> evidence;  // the steps that it rests on
  std::string would_overturn;
  std::string cross_check;           // the policy's own words on how it was checked, or why not
  std::optional<double> confidence;  // its chance of being right, from a policy that is calibrated
};

struct Action {
  std::variant<Delegate, CallTool, Submit> what;
  std::string reasoning;
};

// What an expert's reply or a tool's result says.
struct Finding {
  Ending ending = Ending::NoAnswer;
  std::string answer;
  std::string evidence;  // or, without an answer, what went wrong
  std::optional<double> confidence;
};

struct Step {
  int turn = 1;  // steps of one turn ran at once
  Action action;
  std::vector<Call> deliberation;    // the policy's own calls, kept with its turn's first step
  std::optional<Call> call;          // of a delegation
  std::optional<ToolResult> result;  // of a tool call
  Finding finding;

  const Delegate* delegation() const { return std::get_if<Delegate>(&action.what); }
  const CallTool* tool_call() const { return std::get_if<CallTool>(&action.what); }
  // The expert or the tool. A submit has none.
  const std::string& source() const { return call ? call->model : tool_call()->tool; }
  // Whether an answer may rest on it.
  bool usable() const { return finding.ending == Ending::Answered; }
  Money cost() const;
};

struct State {
  Question question;
  std::vector<Step> steps;

  const Step& step(int number) const { return steps.at(number - 1); }
  int size() const { return static_cast<int>(steps.size()); }
  int next_turn() const { return steps.empty() ? 1 : steps.back().turn + 1; }
  // Null until the episode has ended.
  const Submit* submission() const {
    return steps.empty() ? nullptr : std::get_if<Submit>(&steps.back().action.what);
  }
};

// How a call that gave no usable text ended, and why in a few words; nothing if it gave some.
std::optional<Finding> mishap(const Call& call);

// Every call, in the order made.
std::vector<const Call*> calls_of(const State& state);

// The failure that ended the episode; null if it did not end in one.
const Failure* fatal_failure(const State& state);

// The stored and printed form. Images appear as hashes, and are not read back.
Json to_json(const Question& question);
Json to_json(const Step& step);
Json to_json(const State& state);
State state_from_json(const Json& json);

}  // namespace orrery
