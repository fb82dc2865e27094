#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace orrery {

// Whether `text` has the form OWNER/NAME.
bool is_hub_id(std::string_view text);

enum class HubKind { Model, Dataset };
constexpr auto names(HubKind) { return std::array{"model", "dataset"}; }

// A model or dataset on the Hugging Face hub, reached through the hub's own client and kept in its
// cache.
class HubRepository {
 public:
  // Asks the hub which files it has.
  HubRepository(HubKind kind, std::string id, std::stop_token stop);

  std::vector<std::string> files() const;

  // Returns the folder that then holds `files`. A large download is announced, checked against
  // the free space, and shown as a progress bar on a terminal.
  Path download(const std::vector<std::string>& files) const;

 private:
  std::string run_client(std::vector<std::string> arguments, bool shows_progress) const;
  Path fetch(const std::vector<std::string>& files, bool shows_progress) const;

  HubKind kind_;
  std::string id_;
  std::stop_token stop_;
  std::map<std::string, std::uintmax_t> sizes_;
};

}  // namespace orrery
