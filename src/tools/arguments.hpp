#pragma once

#include <expected>
#include <string>
#include <vector>

#include "tools/references.hpp"

namespace orrery {

struct ArgumentContext {
  const std::vector<Tool>& tools;  // for saying which of them yields a missing type
  const std::vector<PastResult>& results;
};

// What a worker is sent for the arguments that a model wrote: references resolved, units converted,
// and all checked against the worker's `schema`. The error names each bad argument and what would
// mend it.
//
// An argument without a scientific type is refused only for a plain mistake: it is missing or
// unknown, outside its listed choices or bounds, or text where only a number or a flag will do. Its
// tool judges the rest, since Python's annotations and others' schemas are often narrower than the
// truth.
std::expected<JsonObject, std::string> bind_arguments(const Tool& tool, const Json& schema,
                                                      const Json& arguments,
                                                      const ArgumentContext& context);

}  // namespace orrery
