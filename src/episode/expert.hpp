#pragma once

#include <string>
#include <vector>

#include "episode/prompts.hpp"
#include "episode/state.hpp"

// What an expert is sent, and how its reply is read.
namespace orrery {

// The question's figures, then its text, then with `whole` its options or the unit that it asks
// for.
std::vector<Part> question_parts(const Question& question, bool whole, const Prompts& prompts);

// How the final answer to `question` is to be written.
std::string answer_format(const Question& question, const Prompts& prompts);

Request expert_request(const State& state, const Delegate& delegate, SchemaSupport schema,
                       const Prompts& prompts);

// A sub-question's reply is {answer, evidence, confidence} or prose. A whole question's reply is
// searched for the final answer.
Finding read_finding(const Call& call, View view, const Question& question);

}  // namespace orrery
