#include "evaluation/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/console.hpp"
#include "base/markdown.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

using Cells = std::vector<std::string>;

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

std::string to_text(const Table& table) {
  auto lines = table.rows;
  if (!table.header.empty()) lines.insert(lines.begin(), table.header);
  std::vector<std::size_t> widths;
  for (auto& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t i = 0; i < line.size(); ++i) {
      line[i] = printable(collapse_space(line[i]));
      widths[i] = std::max(widths[i], width_of(line[i]));
    }
  }
  std::string text =
      table.title.empty() ? "" : styled(Stream::Out, Style::Bold, table.title) + '\n';
  for (const auto& line : lines) {
    std::string joined;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - width_of(line[i]), ' ');
      const bool to_left = i < table.text_columns || table.header.empty();
      joined += (to_left ? line[i] + padding : padding + line[i]) + "  ";
    }
    joined.erase(joined.find_last_not_of(' ') + 1);
    const bool is_header = !table.header.empty() && &line == lines.data();
    text += (is_header ? styled(Stream::Out, Style::Dim, joined) : joined) + '\n';
  }
  return text;
}

std::string markdown_line(Cells cells) {
  for (auto& cell : cells) cell = markdown_text(cell);
  return fmt::format("| {} |\n", fmt::join(cells, " | "));
}

std::string to_markdown(const Table& table) {
  std::string text =
      table.title.empty() ? "" : fmt::format("## {}\n\n", markdown_text(table.title));
  if (table.header.empty()) {
    for (const auto& row : table.rows) {
      text += fmt::format("- **{}:** {}\n", markdown_text(row.at(0)), markdown_text(row.at(1)));
    }
    return text;
  }
  Cells rule(table.header.size(), "---:");
  std::fill_n(rule.begin(), std::min(rule.size(), table.text_columns), "---");
  text += markdown_line(table.header) + markdown_line(rule);
  for (const auto& row : table.rows) text += markdown_line(row);
  return text;
}

std::string joined(const std::vector<Table>& tables, std::string (*render)(const Table&)) {
  Cells texts(tables.size());
  std::ranges::transform(tables, texts.begin(), render);
  return fmt::to_string(fmt::join(texts, "\n"));
}

}  // namespace

std::string to_text(const std::vector<Table>& tables) {
  auto text = joined(tables, to_text);
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::string to_markdown(const std::vector<Table>& tables) { return joined(tables, to_markdown); }

std::string csv_line(const std::vector<std::string>& cells) {
  Cells written = cells;
  for (auto& cell : written) {
    const auto text = trim(cell);
    if (text.find_first_of("=+-@") == 0 && !parse_number<double>(text)) cell.insert(0, "'");
    if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) continue;
    cell = fmt::format("\"{}\"", replace_all(cell, "\"", "\"\""));
  }
  return fmt::format("{}\r\n", fmt::join(written, ","));
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string percent(Interval interval) {
  return fmt::format("{:.1f} to {}", 100 * interval.low, percent(interval.high));
}

}  // namespace orrery
