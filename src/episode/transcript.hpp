#pragma once

#include <optional>
#include <string>

#include "base/console.hpp"
#include "episode/state.hpp"

// Steps as people read them: coloured for `stream`, or without one plain.
namespace orrery {

// Who is asked what, as step `number`. Empty for a submit.
std::string tell_action(int number, const Action& action, std::optional<Stream> stream = {});
// What came back, and what the step cost. Empty for a submit.
std::string tell_finding(int number, const Step& step, std::optional<Stream> stream = {});

// On one line, and short enough for a few.
std::string brief(std::string_view text);

}  // namespace orrery
