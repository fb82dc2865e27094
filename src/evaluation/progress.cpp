#include "evaluation/progress.hpp"

#include "base/console.hpp"

namespace orrery {

Progress::Progress(const Gateway& gateway, std::size_t total, std::size_t done,
                   std::optional<std::size_t> correct)
    : gateway_(gateway),
      on_terminal_(is_terminal(Stream::Err)),
      total_(total),
      done_before_(done),
      done_(done),
      correct_(correct) {
  if (on_terminal_) show();
}

Progress::~Progress() { set_status_line(""); }

void Progress::add(Outcome outcome) {
  const std::scoped_lock lock(mutex_);
  ++done_;
  if (correct_ && outcome == Outcome::Correct) ++*correct_;
  if (outcome == Outcome::Failed) ++failed_;
  if (Clock::now() - shown_ >= Seconds(on_terminal_ ? 0.05 : 30)) show();
}

void Progress::show() {
  shown_ = Clock::now();
  auto line = fmt::format("{}/{}", done_, total_);
  if (correct_ && done_ > 0)
    line += fmt::format(", {:.1f}% correct", 100.0 * double(*correct_) / double(done_));
  if (failed_ > 0) line += fmt::format(", {} failed", failed_);
  line += fmt::format(", {} spent", gateway_.spent());
  if (done_ > done_before_) {
    const auto each = Seconds(shown_ - started_).count() / double(done_ - done_before_);
    const auto left = static_cast<std::int64_t>(each * double(total_ - done_));
    line += fmt::format(", {}:{:02}:{:02} left", left / 3600, left / 60 % 60, left % 60);
  }
  if (!on_terminal_) return notice(line);
  constexpr std::size_t width = 20;
  set_status_line(
      fmt::format("[{:<{}}] {}", std::string(width * done_ / total_, '#'), width, line));
}

}  // namespace orrery
