#pragma once

#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

// Things that users choose by `name`, each of which a file adds by defining
//   const Registered<Dialect> anthropic{{.name = "anthropic", ...}};
// Nothing refers to such a file, so its library must be linked WHOLE.
template <class Entry>
class Registered {
 public:
  explicit Registered(const Entry& entry) { entries().emplace(entry.name, entry); }

  // Throws if `name` is not among the names.
  static const Entry& named(std::string_view name) { return entries().at(name); }
  static std::vector<std::string> names() {
    return std::ranges::to<std::vector<std::string>>(entries() | std::views::keys);
  }

 private:
  static std::map<std::string_view, Entry>& entries() {
    static std::map<std::string_view, Entry> all;
    return all;
  }
};

}  // namespace orrery
