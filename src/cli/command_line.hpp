#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <set>
#include "base/names.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace orrery {

// Declares one command's arguments. It keeps CLI11, which is slow to compile, in one file.
// `name` is "--flag VALUE" for an option, or a bare word for a positional argument, which is
// required unless it stands in square brackets.
class CommandLine {
 public:
  using Text = const std::string&;

  // Parses the program's arguments, and returns the exit status of the command that they name.
  static int run(int argc, char** argv, const std::function<void(CommandLine)>& declare);

  // `action` runs after parsing. A command without one only holds other commands.
  CommandLine command(Text name, Text summary, std::function<int()> action = nullptr) const;
  // The same command; what is added through the result is listed under `heading` in the help.
  CommandLine group(Text heading) const;
  // The same command; the flags added through the result are named in `given` if the user gives
  // them.
  CommandLine noting(std::set<std::string>& given) const;
  void footer(Text text) const;

  void add(Text name, bool& flag, Text help) const;
  void add(Text name, std::string& text, Text help) const;
  void add(Text name, std::vector<std::string>& repeated, Text help) const;
  void add(Text name, std::optional<double>& number, double least, double most, Text help) const;
  void add(Text name, std::optional<std::int64_t>& number, std::int64_t least, std::int64_t most,
           Text help) const;
  void add(Text name, int& number, int least, int most, Text help) const;

  void add_choice(Text name, const std::vector<std::string>& choices, Text help,
                  const std::function<void(Text)>& set) const;
  template <class Enum>
  void add_choice(Text name, Enum& value, Text help) const {
    const auto all = names(Enum{});
    add_choice(name, {all.begin(), all.end()}, help,
               [&value](Text chosen) { value = *from_name<Enum>(chosen); });
  }

  template <class Enum>
  void add_choice(Text name, std::optional<Enum>& value, Text help) const {
    const auto all = names(Enum{});
    add_choice(name, {all.begin(), all.end()}, help,
               [&value](Text chosen) { value = from_name<Enum>(chosen); });
  }

 private:
  CommandLine(CLI::App& app, std::function<int()>& chosen) : app_(&app), chosen_(&chosen) {}
  // `set` gets each value given.
  CLI::Option* add_option(Text name, Text help, const std::function<void(Text)>& set) const;
  CLI::Option* as_flag(CLI::Option* option) const;

  CLI::App* app_;
  std::function<int()>* chosen_;
  std::string group_ = "OPTIONS";
  std::set<std::string>* given_ = nullptr;
};

}  // namespace orrery
