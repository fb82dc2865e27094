#pragma once

#include "episode/episode.hpp"

namespace orrery {

// SciOrch's orchestrator (arXiv 2606.15872). Each turn a language model reads the question and the
// findings so far, and either asks one expert one sub-question or submits. Turn `max_steps` must
// submit. It cannot submit before an expert has answered, nor while two disagree without a third.
// A reply that breaks the rules is rejected and drawn again, up to three draws a turn.
Policy orchestrator_policy(int max_steps);

}  // namespace orrery
