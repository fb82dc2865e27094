#pragma once

#include "episode/episode.hpp"

namespace orrery {

// SciOrch's orchestrator (arXiv 2606.15872). Each turn a language model reads the question and the
// findings so far, and asks one expert one sub-question, calls a tool, or submits. Turn `max_steps`
// must submit. It cannot submit before something has been found, nor while two experts disagree
// without a third. A reply that breaks the rules is drawn again, up to three draws a turn.
Policy orchestrator_policy(int max_steps);

}  // namespace orrery
