#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace orrery {

// What takes reading a whole model to know.
struct ModelFacts {
  std::string stamp;         // stamp_of() its files when they were read
  std::string hash;          // of their content
  std::int64_t context = 0;  // that it was trained for; 0 if it does not say
  bool has_chat_template = false;
  bool template_takes_tools = false;
  bool needs_nfc = false;
  // Its weights are quantised already, and its heads divide into blocks of Q8_0.
  bool suits_quantised_cache = false;
};

// `files` are GGUF, the weights first. They are read only if they changed since the last time.
ModelFacts facts_of(const std::vector<Path>& files, const std::stop_token& stop);

}  // namespace orrery
