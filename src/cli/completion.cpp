#include <memory>

#include "base/console.hpp"
#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"

namespace orrery {
namespace {

int print_script(const std::string& shell) {
  const auto script = embedded_files().find("data/completion/orrery." + shell);
  if (script == embedded_files().end()) {
    throw bad_input("there is completion for bash, zsh and fish, not for {:?}", shell);
  }
  print_line(Stream::Out, trim(script->second));
  return 0;
}

}  // namespace

void add_completion(const CommandLine& program) {
  const auto shell = std::make_shared<std::string>();
  const auto command = program.command("completion", "Print a shell's completion script",
                                       [shell] { return print_script(*shell); });
  command.add("SHELL", *shell, "bash, zsh or fish");
  command.footer(
      "Add to your shell's start-up file:\n"
      "  source <(orrery completion bash)     # or zsh, after compinit\n"
      "  orrery completion fish | source");
}

}  // namespace orrery
