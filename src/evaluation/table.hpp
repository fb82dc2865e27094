#pragma once

#include <string>
#include <vector>

#include "evaluation/statistics.hpp"

namespace orrery {

// A part of a report. Cells are plain text, and stay text in every format.
struct Table {
  std::string title;
  std::vector<std::string> header;  // none for a list of labels and values
  std::vector<std::vector<std::string>> rows;
  std::size_t text_columns = 1;  // those after them hold numbers, and are set to the right
};

// For standard output.
std::string to_text(const std::vector<Table>& tables);
std::string to_markdown(const std::vector<Table>& tables);
// With a line break. A cell that a spreadsheet would run as a formula gets an apostrophe first.
std::string csv_line(const std::vector<std::string>& cells);

// "71.7%", "69.1 to 74.2%"
std::string percent(double share);
std::string percent(Interval interval);

}  // namespace orrery
