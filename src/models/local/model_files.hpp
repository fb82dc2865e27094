#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace orrery {

// What llama-server loads. The paths are absolute.
struct ModelFiles {
  std::vector<Path> weights;  // GGUF: one file, or all its shards in order
  Path projector;             // empty if the model cannot see

  std::vector<Path> all() const;
};

// The files of a GGUF file's path, a folder or a hub id; the last two may end in ":QUANTISATION".
// Downloads and converts the first time, and later neither uses the network nor starts a program.
ModelFiles find_model_files(const std::string& model, const std::stop_token& stop);

}  // namespace orrery
