#include "units/table.hpp"

#include <algorithm>
#include <cmath>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "units/number.hpp"
#include "units/scan.hpp"

namespace orrery {

Unit product(const Unit& a, const Unit& b, double power) {
  Unit result{.factor = a.factor * std::pow(b.factor, power), .dimension = a.dimension};
  for (std::size_t i = 0; i < base_units.size(); ++i) result.dimension[i] += b.dimension[i] * power;
  return result;
}

const UnitTable& UnitTable::instance() {
  static const UnitTable table;
  return table;
}

UnitTable::UnitTable() {
  for (std::size_t i = 0; i < base_units.size(); ++i) {
    symbols_[base_units[i]].meanings.emplace_back().dimension[i] = 1;
  }
  for (const auto line : split(embedded_files().at("data/units.txt"), '\n')) {
    if (!line.empty() && !line.starts_with('#')) define(line);
  }
}

void UnitTable::define(std::string_view line) {
  const auto columns = split(line, '|');
  const auto flag = columns.size() > 3 ? trim(columns[3]) : "";
  auto definition = trim(columns.at(2));
  const double factor = take_number(definition).value_or(WrittenNumber{1}).value;
  const auto reading = read_unit(definition, *this);
  if (reading.length != definition.size()) throw failed("data/units.txt: cannot read {}", line);
  Unit unit = product({.factor = factor}, reading.unit);
  if (auto offset = flag; scan::take(offset, "zero at ")) unit.offset = take_number(offset)->value;

  const auto add = [&](std::string_view words, Entries& entries, Prefixes& prefixes) {
    for (const auto word : split(trim(words), ' ')) {
      if (word.empty()) continue;
      if (flag == "prefix") {
        prefixes.emplace_back(word, factor);
        continue;
      }
      auto& entry = entries[word];
      entry.takes_prefix |= flag == "metric";
      // A base unit is there already, and is defined as itself.
      if (word != definition || factor != 1) entry.meanings.push_back(unit);
    }
  };
  add(columns[0], symbols_, prefix_symbols_);
  add(columns[1], names_, prefix_names_);
}

std::vector<Unit> UnitTable::find(std::string_view word, const Entries& entries,
                                  const Prefixes& prefixes) {
  if (const auto whole = entries.find(word); whole != entries.end()) return whole->second.meanings;
  for (const auto& [prefix, factor] : prefixes) {
    if (!word.starts_with(prefix)) continue;
    const auto stem = entries.find(word.substr(prefix.size()));
    if (stem == entries.end() || !stem->second.takes_prefix) continue;
    auto units = stem->second.meanings;
    // "mC" is a charge only, and "km" a length, but "kHz" keeps both meanings of "Hz".
    if (stem->first.size() == 1) units.resize(1);
    for (auto& unit : units) unit.factor *= factor;
    return units;
  }
  return {};
}

std::vector<Unit> UnitTable::meanings(std::string_view word) const {
  auto units = find(word, symbols_, prefix_symbols_);
  const auto name = lower(word);
  for (const std::string_view plural : {"", "s", "es"}) {
    if (!units.empty() || !name.ends_with(plural)) continue;
    units = find({name.data(), name.size() - plural.size()}, names_, prefix_names_);
  }
  return units;
}

std::vector<std::string> UnitTable::words() const {
  std::vector<std::string> all;
  for (const auto& [symbol, entry] : symbols_) {
    all.emplace_back(symbol);
    if (entry.takes_prefix) all.push_back(fmt::format("k{}", symbol));
  }
  for (const auto& [name, entry] : names_) all.emplace_back(name);
  std::ranges::sort(all);
  return all;
}

}  // namespace orrery
