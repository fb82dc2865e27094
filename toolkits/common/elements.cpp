#include "toolkits/common/elements.hpp"

#include <algorithm>
#include <charconv>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "toolkits/common/checks.hpp"

namespace orrery::toolkits {
namespace {

std::vector<std::vector<std::string_view>> table_rows(std::string_view file) {
  std::vector<std::vector<std::string_view>> rows;
  for (const auto line : split(embedded_files().at(file), '\n')) {
    if (!line.empty() && !line.starts_with('#')) rows.push_back(split(line, '|'));
  }
  return rows;
}

std::optional<double> number(std::string_view cell) {
  double value = 0;
  if (std::from_chars(cell.begin(), cell.end(), value).ec != std::errc()) return std::nullopt;
  return value;
}

}  // namespace

std::span<const Element> elements() {
  static const auto table = [] {
    std::vector<Element> all;
    for (const auto& row : table_rows("data/elements.txt")) {
      const auto at = [&](int column) { return number(row.at(column)); };
      all.push_back({static_cast<int>(all.size()) + 1, row[0], row[1], at(2).value_or(0), at(3),
                     at(4), row[5], at(6), at(7), at(8), at(9), at(10), at(11), at(12), at(13)});
    }
    return all;
  }();
  return table;
}

const Element& element_of(std::string_view symbol) {
  const auto all = elements();
  const auto found = std::ranges::find(all, symbol, &Element::symbol);
  require(found != all.end(), "there is no element {}", clip(symbol, 20));
  return *found;
}

const std::vector<Isotope>& isotopes_of(const Element& element) {
  static const auto table = [] {
    std::vector<std::vector<Isotope>> all(elements().size());
    for (const auto& row : table_rows("data/isotopes.txt")) {
      const auto at = [&](int column) { return number(row.at(column)).value_or(0); };
      all[element_of(row[0]).number - 1].push_back(
          {static_cast<int>(at(1)), at(2), at(3) / 100, number(row.at(4)), row.at(5)});
    }
    return all;
  }();
  return table[element.number - 1];
}

}  // namespace orrery::toolkits
