#include <csignal>
#include <exception>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/commands.hpp"

namespace orrery {
namespace {

void declare(const CommandLine& program) {
  program.footer(
      "Repeating a command resumes it, and pays for nothing twice.\n"
      "Exit status: 0 done, 1 failed, 2 bad usage or input, 3 stopped but resumable.");
  add_ask(program);
  add_grade(program);
  add_eval(program);
  add_profile(program);
  add_search(program);
  add_forge(program);
  add_train(program);
  add_curve(program);
  add_runs(program);
  add_tools(program);
  add_mcp(program);
  add_serve(program);
  add_init(program);
  add_doctor(program);
  add_completion(program);
}

int report(const std::exception& error, Error::Kind kind) {
  set_status_line("");
  notice(error.what());
  return static_cast<int>(kind);
}

}  // namespace
}  // namespace orrery

int main(int argc, char** argv) {
  // Both become errors of the write that caused them.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  orrery::allow_many_open_files();  // A call in flight holds a socket, and a task's sandbox ten.
  try {
    return orrery::CommandLine::run(argc, argv, orrery::declare);
  } catch (const orrery::Error& error) {
    return orrery::report(error, error.kind());
  } catch (const std::exception& error) {
    return orrery::report(error, orrery::Error::Kind::Failed);
  }
}
