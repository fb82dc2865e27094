#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "confine/wire.hpp"

namespace orrery {

// What a launcher is to start: see confine/wire.hpp.
class LaunchOrder {
 public:
  explicit LaunchOrder(confine::Role role);
  void add(confine::Field field, std::string_view value);
  void add(confine::Field field, std::size_t value);
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// Two connected sockets.
struct SocketPair {
  explicit SocketPair(int type);
  std::unique_ptr<Descriptor> ours;
  std::unique_ptr<Descriptor> theirs;
};

// A process that forks sandboxes. It ends with this object or this process. Thread-safe.
class Launcher {
 public:
  // orrery-sandbox, which is started on first use.
  static Launcher& of_programs();

  // Another launcher, a program of our own that is not confined.
  Launcher(const std::vector<std::string>& arguments, const std::vector<std::string>& environment);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  // Returns the control socket. `channels` are those after it; the launcher itself reads `hint`.
  std::unique_ptr<Descriptor> launch(const LaunchOrder& order, std::vector<int> channels,
                                     std::string_view hint = "") const;
  bool has_ended() const;

 private:
  Launcher();

  std::unique_ptr<Descriptor> requests_;
  std::unique_ptr<Descriptor> control_;  // of another launcher
  pid_t process_ = 0;                    // of orrery-sandbox
};

// Has the keeper kill all that it started, and waits until it has.
void end_launched(int control);

// Says that code cannot run here because of `cause`, and what to do.
std::string no_sandbox_message(std::string_view cause);

}  // namespace orrery
