#pragma once

#include <optional>
#include <string>
#include <vector>

#include "episode/prompts.hpp"
#include "forge/dice.hpp"
#include "forge/program.hpp"
#include "questions/gold.hpp"
#include "questions/question.hpp"

// From a program to a question.
namespace orrery::forge {

// What a solver finds on the way, or at the end.
struct Result {
  Link link;
  std::string symbol;  // empty for the answer
  std::size_t place;   // of its part in the question, from 1
};

struct Task {
  Program program;
  Question question;
  Gold gold;
  std::vector<Result> results;  // in the order of the solution
  std::vector<Json> givens;     // the numbers and texts that the question must state

  // "2.33 eV"; empty for an object.
  std::string value_text(Link link) const;
};

// Words a program from its scenes, and draws its figure if it has one.
Task write_task(Program program, const Prompts& prompts, Instance& tools);

// Why `text` will not do as the task's question: a given is missing, a result is stated, or a tool
// is named.
std::optional<std::string> wording_fault(const Task& task, std::string_view text,
                                         const Toolbox& toolbox);

// Makes it a multiple-choice question, whose wrong options are where mistakes would lead.
void add_options(Task& task, Dice& dice, Instance& tools);

// Its line of tasks.jsonl, without the fields that the set adds.
JsonObject to_json(const Task& task);

}  // namespace orrery::forge
