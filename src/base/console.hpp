#pragma once

#include <string>
#include <string_view>

// Results go to standard output; progress and messages go to standard error. Thread-safe.
namespace orrery {

enum class Stream { Out = 1, Err = 2 };
enum class Style { Bold = 1, Dim = 2, Red = 31, Green = 32, Yellow = 33, Cyan = 36 };

bool is_terminal(Stream stream);

// Without control characters but line breaks and tabs, so that text from a model or a file cannot
// steer the terminal.
std::string printable(std::string_view text);

// printable(text), coloured if `stream` is a terminal and NO_COLOR is unset.
std::string styled(Stream stream, Style style, std::string_view text);

// Writes `text` as it is, and a line break.
void print_line(Stream stream, std::string_view text);

// "orrery: TEXT" on standard error.
void notice(std::string_view text);

// On a terminal, one line that stays below everything printed, until it is set to "".
void set_status_line(std::string_view text);

}  // namespace orrery
