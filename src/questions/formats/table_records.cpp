#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "questions/formats/formats.hpp"

namespace orrery {
namespace {

using namespace std::string_view_literals;
using Cells = std::vector<std::string>;

constexpr std::size_t max_title_lines = 30;
constexpr std::size_t max_columns = 1000;
// How R, pandas, spreadsheets and databases write an empty cell.
constexpr std::array empty_marks{""sv, "NA"sv, "#N/A"sv, "NaN"sv, "nan"sv, "NULL"sv, "\\N"sv};

constexpr std::array error_marks{"#DIV/0!"sv, "#NAME?"sv, "#NULL!"sv,
                                 "#NUM!"sv,   "#REF!"sv,  "#VALUE!"sv};

struct Dialect {
  char separator = ',';
  std::size_t header_offset = 0;
};

// The header is the first line that names two wanted columns, or else the first with two cells.
Dialect find_dialect(std::string_view head, const RecordSink& sink) {
  std::optional<Dialect> fallback;
  for (const auto line : split(head, '\n') | std::views::take(max_title_lines)) {
    Dialect dialect{.header_offset = static_cast<std::size_t>(line.data() - head.data())};
    std::pair<std::size_t, std::size_t> best;  // wanted names, and names
    for (const char separator : {',', ';', '\t', '|'}) {
      std::set<std::string> names;
      for (const auto cell : split(line, separator)) {
        names.insert(column_name(replace_all(cell, "\"", "")));
      }
      names.erase("");
      // Single letters are as likely to be data.
      const auto wanted = std::ranges::count_if(
          names, [&](auto& name) { return name.size() > 1 && sink.wants(name); });
      if (const decltype(best) score(wanted, names.size()); score > best) {
        best = score;
        dialect.separator = separator;
      }
    }
    if (best.first > 1) return dialect;
    if (best.second > 1 && !fallback) fallback = dialect;
  }
  return fallback.value_or(Dialect{});
}

// Reads a cell into `cell`, and returns what ended it: the separator, a line break, or 0.
char read_cell(TextStream& text, char separator, std::string& cell) {
  const std::array ends{separator, '\n'};
  if (!text.skip_any(" ") || !text.ahead().starts_with('"')) {
    return text.read_until(std::string_view(ends), cell);
  }
  const auto first_line = text.line();
  const auto unclosed = [&] {
    return bad_input("{}: a cell opens a quote and does not close it; write a quote as \"\"",
                     text.place(first_line));
  };
  for (text.skip(1);; text.skip(1)) {
    if (!text.read_until("\"", cell)) throw unclosed();
    if (!text.ahead().starts_with('"')) break;
    cell += '"';
  }
  const bool spans_lines = text.line() > first_line;
  std::string rest;
  const char end = text.read_until(std::string_view(ends), rest);
  if (trim(rest).empty()) return end;
  if (spans_lines) throw unclosed();
  cell = fmt::format("\"{}\"{}", cell, rest);  // The text only begins with a quotation.
  return end;
}

Cells read_cells(TextStream& text, char separator) {
  Cells row;
  const auto line = text.line();
  std::size_t bytes = 0;
  for (char end = separator; end == separator;) {
    std::string cell;
    end = read_cell(text, separator, cell);
    bytes += row.emplace_back(trim(cell)).size();
    if (row.size() > max_columns || bytes > max_record_bytes) {
      throw bad_input("{}: a row is over the limit of {} cells or {} MiB", text.place(line),
                      max_columns, max_record_bytes >> 20);
    }
  }
  return row;
}

bool is_blank(const auto& cells) { return std::ranges::all_of(cells, &std::string::empty); }

std::expected<Json, std::string> as_fields(const Cells& header, const Cells& row,
                                           const RecordSink& sink) {
  JsonObject fields;
  for (std::size_t i = 0; i < header.size(); ++i) {
    if (header[i].empty()) continue;
    auto& field = fields[header[i]];
    if (i >= row.size() || std::ranges::contains(empty_marks, row[i])) continue;
    if (std::ranges::contains(error_marks, row[i]) && sink.wants(header[i])) {
      return std::unexpected(
          fmt::format("the column {} holds the spreadsheet error {}", header[i], row[i]));
    }
    field = row[i];
  }
  return fields;
}

}  // namespace

void read_table(TextStream& text, const RecordSink& sink) {
  const auto [separator, header_offset] = find_dialect(text.ahead(), sink);
  text.skip(header_offset);
  const auto header_place = text.place(text.line());
  const Cells written_header = read_cells(text, separator);
  Cells header;
  for (const auto& cell : written_header) {
    auto name = column_name(cell);
    if (sink.wants(name) && std::ranges::contains(header, name)) {
      throw bad_input("{}: two columns are called \"{}\"", header_place, name);
    }
    header.push_back(std::move(name));
  }
  const auto named = header.rend() - std::find_if_not(header.rbegin(), header.rend(),
                                                      std::mem_fn(&std::string::empty));

  // Some programs end every row with a separator. In only some rows, it is a sign of shifted cells.
  std::size_t width = 0;
  while (!text.ahead().empty()) {
    const auto place = text.place(text.line());
    const Cells row = read_cells(text, separator);
    if (is_blank(row) || row == written_header) continue;
    const auto cells = std::max(row.size(), header.size());
    if (is_blank(row | std::views::drop(named)) && (width == 0 || width == cells)) {
      width = cells;
      sink.add(as_fields(header, row, sink), place, separator);
      continue;
    }
    sink.add(
        std::unexpected(fmt::format(
            "{} cells where there should be {}; put quotes around text that holds \"{}\"",
            row.size(), width ? width : named, separator == '\t' ? "\\t" : std::string{separator})),
        place);
  }
}

}  // namespace orrery
