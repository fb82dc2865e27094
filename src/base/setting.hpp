#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/names.hpp"

namespace orrery {

// A value of a TOML file that knows where it stands. Reading it as another type is bad input.
struct Setting {
  using Readers = std::map<std::string, std::function<void(const Setting&)>>;

  std::string key;
  std::string place;  // "orrery.toml, line 3"
  Json value;
  std::vector<Setting> members;  // of a table or an array

  std::string text() const;
  // Relative to `folder`, or with "~/" to the home folder.
  std::filesystem::path path(const std::filesystem::path& folder) const;
  bool flag() const;
  double number(double least, double most) const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  const std::vector<Setting>& list() const;
  std::vector<std::string> texts() const;
  const std::vector<Setting>& table() const;

  template <class Enum>
  Enum choice() const {
    const auto all = names(Enum{});
    return static_cast<Enum>(index_in({all.begin(), all.end()}));
  }

  // The table's member of that name, or null.
  const Setting* find(std::string_view name) const;
  // Hands each of the table's members to its reader. One without a reader is bad input.
  void read(const Readers& readers) const;

  Error must_be(std::string_view what) const;

 private:
  std::size_t index_in(const std::vector<std::string>& choices) const;
};

Setting parse_toml(std::string_view text, const std::string& file);

}  // namespace orrery
