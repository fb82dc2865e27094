#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <vector>

#include "tools/tool.hpp"

// "$r3.matrix" stands for the output `matrix` of a task's third call, and "$r3.peaks[0].height"
// for a part of an output.
namespace orrery {

// A call that has been made. A failed one has no tool.
struct PastResult {
  const Tool* tool = nullptr;
  Json value;
};

// What a reference stands for. It refers into the results.
struct Referent {
  const Json* value = nullptr;
  std::string_view type;
  std::string_view unit;
};

bool is_reference(std::string_view text);

// "$r3" for the result at index 2.
std::string reference_to(std::size_t index);

// A bare "$r3" is the call's only output, or its only one of the type `wanted`, or all of them.
std::expected<Referent, std::string> resolve(std::string_view reference,
                                             const std::vector<PastResult>& results,
                                             std::string_view wanted);

}  // namespace orrery
