#include "tools/sandbox/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "tools/sandbox/exposure.hpp"
#include "tools/sandbox/launcher.hpp"

namespace orrery {
namespace {

using confine::Field;
using confine::Report;

constexpr std::size_t kept_errors = 4096;
// Enough for the warm interpreter to load its libraries on a busy machine.
constexpr Seconds longest_start{300};

LaunchOrder order_for(const Limits& limits, const std::vector<std::string>& arguments,
                      const Grants& grants) {
  LaunchOrder order(confine::Role::Worker);
  for (const auto& argument : arguments) order.add(Field::Argument, argument);
  for (const auto& variable : worker_environment(grants)) order.add(Field::Variable, variable);
  for (const auto& path : readable_paths(grants)) order.add(Field::Readable, path.native());
  if (grants.network) order.add(Field::Network, "");
  order.add(Field::Memory, limits.memory);
  order.add(Field::Processes, limits.processes);
  order.add(Field::Disk, limits.disk);
  order.add(Field::Files, limits.files);
  return order;
}

std::vector<std::string> with_program_found(std::vector<std::string> arguments) {
  arguments.at(0) = find_program(arguments.at(0));
  return arguments;
}

Grants with_program_readable(Grants grants, const std::vector<std::string>& arguments) {
  grants.readable.push_back(find_program(arguments.at(0)));
  return grants;
}

WorkerFailure failure_from(const std::string& report, const Limits& limits) {
  if (report.empty()) return {"was ended from outside its sandbox"};
  const auto text = report.substr(1);
  switch (static_cast<Report>(report.front())) {
    case Report::Exited:
      return {fmt::format("exited with status {}", text)};
    case Report::Killed: {
      const char* name = sigdescr_np(std::stoi(text));
      return {fmt::format("crashed ({})", name ? name : "signal " + text)};
    }
    case Report::OutOfMemory:
      return {fmt::format("used over {} of memory", size_text(limits.memory))};
    case Report::TooManyProcesses:
      return {fmt::format("started over {} processes and threads", limits.processes)};
    default:
      return {.message = "was not started: " + no_sandbox_message(text), .had_started = false};
  }
}

std::string without_invalid_utf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const auto valid = valid_utf8_prefix(bytes);
    text += valid;
    bytes.remove_prefix(std::min(bytes.size(), valid.size() + 1));
  }
  return text;
}

}  // namespace

struct Worker::State {
  Limits limits;
  std::unique_ptr<Descriptor> control;
  std::unique_ptr<Descriptor> lines;
  std::unique_ptr<Descriptor> errors;
  bool started = false;
  bool lines_ended = false;
  bool errors_ended = false;
  std::string unsent;
  std::string received;
  std::size_t searched = 0;  // bytes of `received` that hold no line break
  std::string error_tail;
  std::optional<WorkerFailure> failure;

  void flush() {
    const auto count =
        ::send(lines->get(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) unsent.erase(0, count);
    if (count < 0 && errno != EAGAIN) unsent.clear();
  }

  // Whether there was anything to read.
  static bool read_some(int descriptor, std::string& into, bool& ended) {
    std::array<char, 65536> piece;
    const auto count = read(descriptor, piece.data(), piece.size());
    if (count > 0) into.append(piece.data(), count);
    ended = count == 0 || (count < 0 && errno != EAGAIN);
    return count > 0;
  }

  bool read_lines() { return read_some(lines->get(), received, lines_ended); }

  bool read_errors() {
    const bool any = read_some(errors->get(), error_tail, errors_ended);
    error_tail.erase(0, error_tail.size() - std::min(error_tail.size(), kept_errors));
    return any;
  }

  void fail(WorkerFailure cause) {
    end_launched(control->get());
    while (read_errors()) continue;
    failure = std::move(cause);
    failure->errors = trim(without_invalid_utf8(error_tail));
  }

  std::optional<std::string> take_line() {
    const auto end = received.find('\n', searched);
    searched = std::min(end, received.size());
    if (searched > limits.output) {
      fail({fmt::format("gave a result of over {}", size_text(limits.output))});
      received.clear();
      searched = 0;
      return std::nullopt;
    }
    if (end == std::string::npos) return std::nullopt;
    auto line = received.substr(0, end);
    received.erase(0, end + 1);
    searched = 0;
    return line;
  }

  // Moves what can be moved, after waiting up to `patience` for it.
  void exchange(Seconds patience) {
    const auto wanted = static_cast<short>(unsent.empty() ? POLLIN : POLLIN | POLLOUT);
    std::array events{pollfd{lines_ended ? -1 : lines->get(), wanted},
                      pollfd{errors_ended ? -1 : errors->get(), POLLIN},
                      pollfd{control->get(), POLLIN}};
    const double milliseconds = std::clamp(std::ceil(patience.count() * 1e3), 0.0, 1e6);
    ::poll(events.data(), events.size(), static_cast<int>(milliseconds));
    if (events[0].revents & POLLOUT) flush();
    if (events[1].revents) read_errors();
    // What it wrote comes before the news of its end.
    if ((events[0].revents & ~POLLOUT) && read_lines()) return;
    if (!events[2].revents) return;
    if (started && !lines_ended && read_lines()) return;
    const auto report = confine::receive_packet(control->get()).text;
    if (report.starts_with(static_cast<char>(Report::Started))) {
      started = true;
    } else {
      fail(failure_from(report, limits));
    }
  }
};

Worker::Worker(const Workspace& workspace, const std::vector<std::string>& arguments,
               const Grants& grants)
    : Worker(Launcher::of_programs(), "", workspace, with_program_found(arguments),
             with_program_readable(grants, arguments)) {}

Worker::Worker(const Launcher& launcher, std::string_view hint, const Workspace& workspace,
               const std::vector<std::string>& arguments, const Grants& grants)
    : state_(std::make_unique<State>(workspace.limits())) {
  SocketPair lines(SOCK_STREAM);
  std::array ends{-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw failed("cannot start a tool: {}", system_error_text());
  state_->errors = std::make_unique<Descriptor>(ends[0]);
  const Descriptor their_errors(ends[1]);
  state_->lines = std::move(lines.ours);
  for (const int ours : {ends[0], state_->lines->get()}) fcntl(ours, F_SETFL, O_NONBLOCK);
  state_->control =
      launcher.launch(order_for(workspace.limits(), arguments, grants),
                      {lines.theirs->get(), their_errors.get(), workspace.mount_namespace()}, hint);
}

Worker::~Worker() { end_launched(state_->control->get()); }

void Worker::send(std::string_view line) {
  state_->unsent.append(line).push_back('\n');
  state_->flush();
}

std::expected<std::optional<std::string>, WorkerFailure> Worker::poll(Seconds timeout,
                                                                      const std::stop_token& stop) {
  auto& state = *state_;
  const std::stop_callback wake(stop, [&] { shutdown(state.control->get(), SHUT_RDWR); });
  auto begun = Clock::now();
  for (bool first = true;; first = false) {
    if (stop.stop_requested()) throw interrupted();
    if (auto line = state.take_line()) return line;
    if (state.failure) return std::unexpected(*state.failure);
    const bool starting = !state.started;
    const Seconds left = (starting ? longest_start : timeout) - (Clock::now() - begun);
    if (left <= Seconds(0) && !first) return std::nullopt;
    state.exchange(left);
    if (starting && state.started) begun = Clock::now();
  }
}

}  // namespace orrery
