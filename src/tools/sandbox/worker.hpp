#pragma once

#include <expected>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "tools/sandbox/workspace.hpp"

namespace orrery {

// What a worker gets beyond its workspace, a /tmp of its own, and the system's and Orrery's
// programs and libraries.
struct Grants {
  // Files or folders, seen read-only at the same absolute paths.
  std::vector<Path> readable;
  // As NAME=value.
  std::vector<std::string> environment;
  bool network = false;
};

// Why a worker gave no line. It is dead then, with all its processes; start another.
struct WorkerFailure {
  // Completes "the tool ...": "crashed (Segmentation fault)", "exited with status 7".
  std::string message;
  // The end of its standard error, as valid UTF-8.
  std::string errors;
  bool had_started = true;  // if not, the machine is at fault
};

class Launcher;

// A sandboxed process that reads and writes lines, under the limits of its workspace. It ends with
// this object or this process. For one thread at a time. A stop kills it and throws interrupted().
class Worker {
 public:
  // Runs a program, and does not wait for it to start. A first argument without a slash is looked
  // for on PATH (bad input if absent). The program's own file is always readable.
  Worker(const Workspace& workspace, const std::vector<std::string>& arguments,
         const Grants& grants = {});
  // For PythonHost: `launcher` reads `hint` and forks the worker, which is told `arguments`.
  Worker(const Launcher& launcher, std::string_view hint, const Workspace& workspace,
         const std::vector<std::string>& arguments, const Grants& grants);
  ~Worker();

  // Queues `line` and a line break. It never blocks: poll() sends the rest and reports failure.
  void send(std::string_view line);
  // The next line, without its line break. Silence gives nothing, and leaves the worker alive. The
  // time runs from when the sandbox stands.
  std::expected<std::optional<std::string>, WorkerFailure> poll(Seconds timeout,
                                                                const std::stop_token& stop);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace orrery
