#pragma once

#include "episode/state.hpp"
#include "evaluation/report.hpp"

// SciAgentGym's metrics (arXiv 2602.12984, section 4 and appendix C). With S = 1 for a solved task,
// L the calls of its reference solution and P all those made, SPL is the mean of S L / max(P, L).
// The rest describe the call that follows a failed one.
namespace orrery {

// All that they need of an episode, for its row's grading under "tool_use". Null without a call.
Json summarize_tool_use(const State& state);

// "L1" for a reference solution of at most 3 calls, "L2" up to 7, else "L3"; empty without one.
std::string level_of(const Json& grading);

// Adds what applies: levels and SPL, calls and recovery, and the tasks that lacked a tool.
std::unique_ptr<Analysis> tool_analysis(const std::vector<EpisodeRow>& rows);

}  // namespace orrery
