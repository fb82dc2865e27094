#pragma once

#include <array>
#include <stop_token>
#include <string>

#include "questions/dataset.hpp"
#include "tools/toolbox.hpp"

namespace orrery {

// Whose tools are offered on a dataset whose tasks come with their own.
enum class Track { Authors, General };
constexpr auto names(Track) { return std::array{"authors", "general"}; }

struct TaskTools {
  Toolbox toolbox;
  std::string lacking;  // which declared tools it is without, and why
};

// The tools that tasks declare, and no others. Thread-safe.
class DeclaredTools {
 public:
  // Of `general`, only the limits apply.
  DeclaredTools(const Dataset& dataset, const ToolSources& general, std::stop_token stop);

  // Differs whenever the declarations, the toolkits' code or the limits do.
  const std::string& identity() const { return identity_; }

  // A toolkit's own faults make it `lacking`; it throws for those of the machine.
  TaskTools open(const Item& item) const;

 private:
  Setting limits_;
  std::stop_token stop_;
  std::string identity_;
};

}  // namespace orrery
