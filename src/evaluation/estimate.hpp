#pragma once

#include <span>

#include "evaluation/report.hpp"
#include "models/choice.hpp"
#include "policies/method.hpp"
#include "questions/dataset.hpp"

namespace orrery {

// The likely bill for playing `items`, from the length of the prompts and a guess at the replies',
// and the bill if every call ran to its output limit. No model is opened or called.
// Without a `toolbox`, each item has the tools that it declares.
Report estimate_bill(std::span<const Item> items, int epochs, const Method& method,
                     const ModelOpener& models, const Prompts& prompts, const Toolbox* toolbox);

}  // namespace orrery
