#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "units/unit.hpp"

namespace orrery {

// a * b^power. The result has no offset.
Unit product(const Unit& a, const Unit& b, double power = 1);

// The words of data/units.txt.
class UnitTable {
 public:
  static const UnitTable& instance();

  // What a symbol or name may mean, with its prefix or plural; the usual meaning is first.
  std::vector<Unit> meanings(std::string_view word) const;

  std::vector<std::string> words() const;

 private:
  struct Entry {
    std::vector<Unit> meanings;
    bool takes_prefix = false;
  };
  using Entries = std::unordered_map<std::string_view, Entry>;
  using Prefixes = std::vector<std::pair<std::string_view, double>>;

  UnitTable();
  void define(std::string_view line);
  static std::vector<Unit> find(std::string_view word, const Entries& entries,
                                const Prefixes& prefixes);

  Entries symbols_;
  Entries names_;
  Prefixes prefix_symbols_;
  Prefixes prefix_names_;
};

// A unit read from the front of some text.
struct UnitReading {
  Unit unit;
  std::size_t length = 0;
  int ambiguous_words = 0;
};

// Reads as much of `plain` as is a unit. Bit n of `choices` picks the second meaning of the n-th
// ambiguous word. In `prose`, words such as "in" and "as" are mostly not units.
UnitReading read_unit(std::string_view plain, const UnitTable& table, unsigned choices = 0,
                      bool prose = false);

}  // namespace orrery
