#include "base/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <mutex>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";
std::mutex console_mutex;
std::string status_line;

// Work goes on when nobody reads the progress.
void write_progress(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace

bool is_terminal(Stream stream) {
  return isatty(static_cast<int>(stream)) && environment_variable("TERM") != "dumb";
}

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F are control characters too.
    if (byte == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80) {
      ++i;
    } else if ((byte >= ' ' && byte != 0x7F) || byte == '\n' || byte == '\t') {
      result += text[i];
    }
  }
  return result;
}

std::string styled(Stream stream, Style style, std::string_view text) {
  if (!is_terminal(stream) || !environment_variable("NO_COLOR").empty()) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), printable(text));
}

void print_line(Stream stream, std::string_view text) {
  const std::string line = fmt::format("{}\n", text);
  const std::scoped_lock lock(console_mutex);
  if (!status_line.empty()) write_progress(erase_line);
  if (stream == Stream::Out) {
    write_all(STDOUT_FILENO, line, "standard output");
  } else {
    write_progress(line);
  }
  if (!status_line.empty()) write_progress(status_line);
}

void notice(std::string_view text) { print_line(Stream::Err, "orrery: " + printable(text)); }

void set_status_line(std::string_view text) {
  if (!is_terminal(Stream::Err)) return;
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const std::scoped_lock lock(console_mutex);
  // A line that wraps could not be erased.
  status_line = clip(printable(text), window.ws_col > 2 ? window.ws_col - 2 : 78);
  write_progress(std::string(erase_line) + status_line);
}

}  // namespace orrery
