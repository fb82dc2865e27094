#pragma once

#include <string>
#include <string_view>
#include <vector>

// Picks, by their names, the GGUF files that make up one model among those of a repository or
// folder. Names may have folders in them.
namespace orrery {

struct GgufChoice {
  std::vector<std::string> weights;  // one file, or all its shards in order
  std::string projector;             // empty if it has none
};

// Whether `file` holds a model's weights, or a part of them.
bool is_gguf_weights(std::string_view file);

// `wanted` is how the weights' name ends, such as "Q8_0". If it is empty, the best of the usual
// quantisations is taken. Having none or several to take is bad input, reported with `place`.
GgufChoice choose_gguf(const std::vector<std::string>& files, std::string_view wanted,
                       std::string_view place);

// The model that `file`, one of `files`, belongs to.
GgufChoice gguf_of_file(const std::vector<std::string>& files, std::string_view file);

}  // namespace orrery
