#pragma once

#include "training/cases.hpp"

namespace orrery::routing {

// Fills in the replies that a search did not buy. It buys more of them on hard questions, so those
// that it has make every expert, and every agreement, look worse than it is.
//
// Whether a missing reply is right is drawn from a Rasch model, P = logistic(skill + spread * z)
// with a normal z for each question, whose likelihood is not biased by when the search stopped. The
// rest of the reply is borrowed from another by the same expert, which must have some.
void impute_replies(Casebook& book);

}  // namespace orrery::routing
