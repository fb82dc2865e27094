#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "models/local/checkpoint.hpp"

namespace orrery {

// What llama-server loads. The paths are absolute.
struct ModelFiles {
  std::vector<Path> weights;  // GGUF: one file, or all its shards in order
  Path projector;             // empty if the model cannot see
  Path adapter;               // a LoRA adapter of the weights; empty if there is none

  std::vector<Path> all() const;
};

// The files of a GGUF file's path, a folder or a hub id; the last two may end in ":QUANTISATION".
// Downloads and converts the first time, and later neither uses the network nor starts a program.
ModelFiles find_model_files(const std::string& model, const std::stop_token& stop);

// The folder of `model` if it is a trained one (see adapter.hpp); otherwise empty.
Path adapter_folder(const std::string& model);

// `model` with a path made absolute, so that it names the same from any folder.
std::string absolute_model(const std::string& model);

// The safetensors of a folder or a hub id, downloaded if need be. What follows a colon is ignored.
Checkpoint find_checkpoint(const std::string& model, const std::stop_token& stop);

}  // namespace orrery
