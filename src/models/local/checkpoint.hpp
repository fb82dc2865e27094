#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"

namespace orrery {

// A model's folder as transformers saves it.
class Checkpoint {
 public:
  // All that is read of it besides the weights.
  static constexpr std::array descriptions{"config.json",         "generation_config.json",
                                           "tokenizer.json",      "tokenizer_config.json",
                                           "chat_template.jinja", "model.safetensors.index.json"};
  static constexpr std::string_view whole_weights = "model.safetensors";
  static constexpr std::string_view shard_index = descriptions.back();

  // Messages call it by `name`.
  Checkpoint(Path folder, std::string name);

  const Path& folder() const { return folder_; }
  const std::string& name() const { return name_; }
  const Json& config() const { return config_; }

  // Null if the file is missing.
  Json read_json(std::string_view file) const;
  // A size that config.json must give, unless there is a `fallback`.
  std::int64_t size(std::string_view key, std::int64_t fallback = 0) const;
  // The names of its weight files.
  std::vector<std::string> weight_files() const;

  Error unsupported(std::string_view why) const;

 private:
  Path folder_;
  std::string name_;
  Json config_;
};

}  // namespace orrery
