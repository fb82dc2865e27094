#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "tools/mcp/client.hpp"
#include "tools/search.hpp"
#include "tools/sources.hpp"

namespace orrery {

struct Toolbox::Contents {
  // Where a tool comes from.
  struct Origin {
    std::size_t source;
    const Json* entry;  // as its source listed it
  };

  Limits limits;
  std::vector<Source> sources;
  std::vector<Tool> tools;
  std::vector<Origin> origins;  // one for each tool
  std::map<std::string, std::size_t, std::less<>> index_by_name;
  std::string identity;

  mutable std::once_flag indexed;
  mutable std::optional<SearchIndex> index;
};

}  // namespace orrery
