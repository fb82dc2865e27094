#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "models/model.hpp"

namespace orrery {

struct ServerSettings {
  std::string program;
  std::vector<std::string> arguments;  // the model's files, its context and the user's own
  // The files that it loads, and their stamp_of() when the model was opened.
  std::vector<Path> files;
  std::string stamp;
  int slots = 4;  // calls that run at once
};

// A llama-server behind a socket that only this user can reach. It starts with the first call,
// starts again after a crash, and ends with this object or this process. Thread-safe.
class LlamaServer {
 public:
  using Outcome = std::expected<Reply, Failure>;
  using Call = std::function<Outcome(const Path& socket)>;

  explicit LlamaServer(ServerSettings settings) : settings_(std::move(settings)) {}

  // Makes the call when its turn has come and the server is ready, however long that takes.
  Outcome serve(const Call& call, const std::stop_token& stop);

 private:
  class Process;
  class Turn;

  std::expected<std::shared_ptr<Process>, Failure> ready_process(const std::stop_token& stop);

  const ServerSettings settings_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::shared_ptr<Process> process_;
  std::vector<Turn*> queue_;  // running calls, then waiting ones, in order of arrival
};

}  // namespace orrery
