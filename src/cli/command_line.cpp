#include "cli/command_line.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

using Text = CommandLine::Text;

template <class Number>
Number to_number(Text name, Text text, Number least, Number most) {
  if (const auto number = parse_number<Number>(text); number >= least && number <= most)
    return *number;
  throw bad_input("{} takes a {}number from {} to {}, not \"{}\"", split(name, ' ').front(),
                  std::is_integral_v<Number> ? "whole " : "", least, most, text);
}

// Prints the commands or flags that can finish the last word of `line`.
void complete(const CLI::App& program, std::string_view line) {
  const auto words = split(line, ' ');
  const auto begun = line.substr(line.rfind(' ') + 1);
  const CLI::App* command = &program;
  for (const auto word : words | std::views::take(words.size() - 1) | std::views::drop(1)) {
    if (const auto* inner = command->get_subcommand_no_throw(std::string(word))) command = inner;
  }
  std::vector<std::string> choices;
  for (const auto* inner : command->get_subcommands({})) choices.push_back(inner->get_name());
  for (const auto* option : command->get_options()) {
    if (option->nonpositional() && begun.starts_with('-')) choices.push_back(option->get_name());
  }
  for (const auto& choice : choices) {
    if (choice.starts_with(begun)) fmt::println("{}", choice);
  }
}

}  // namespace

int CommandLine::run(int argc, char** argv, const std::function<void(CommandLine)>& declare) {
  CLI::App app("Orrery answers hard science questions with a team of expert models.", "orrery");
  app.set_version_flag("--version", "orrery " ORRERY_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  app.get_formatter()->right_column_width(70);
  app.get_formatter()->enable_footer_formatting(false);
  std::function<int()> chosen;
  declare({app, chosen});
  if (argc > 2 && argv[1] == std::string_view("--complete")) {
    complete(app, argv[2]);
    return 0;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw bad_input("{}; see --help", error.what());
  }
  if (chosen) return chosen();
  fmt::print(stderr, "{}", app.help());
  return static_cast<int>(Error::Kind::BadInput);
}

CommandLine CommandLine::command(Text name, Text summary, std::function<int()> action) const {
  CLI::App* command = app_->add_subcommand(name, summary)->group("COMMANDS")->footer("");
  // The innermost command is called back first.
  command->callback([chosen = chosen_, action = std::move(action)] {
    if (!*chosen) *chosen = action;
  });
  return {*command, *chosen_};
}

CommandLine CommandLine::group(Text heading) const {
  CommandLine grouped = *this;
  grouped.group_ = heading;
  return grouped;
}

CommandLine CommandLine::noting(std::set<std::string>& given) const {
  CommandLine noted = *this;
  noted.given_ = &given;
  return noted;
}

CLI::Option* CommandLine::as_flag(CLI::Option* option) const {
  if (given_)
    option->each([given = given_, name = option->get_name()](Text) { given->insert(name); });
  return option->group(group_);
}

CLI::Option* CommandLine::add_option(Text name, Text help,
                                     const std::function<void(Text)>& set) const {
  const auto words = split(name, ' ');
  const bool is_flag = name.starts_with('-');
  const bool optional = name.starts_with('[');
  const auto set_each = [set](const CLI::results_t& values) {
    // CLI11 adds a marker after a lone "{}".
    const bool marked = values == CLI::results_t{"{}", "%%"};
    std::for_each(values.begin(), values.end() - (marked ? 1 : 0), set);
    return true;
  };
  auto* option = app_->add_option(
      optional ? name.substr(1, name.size() - 2) : std::string(words[0]), set_each, help);
  option->type_name(is_flag ? std::string(words.back()) : "")->required(!is_flag && !optional);
  return is_flag ? as_flag(option) : option;
}

void CommandLine::footer(Text text) const { app_->footer(text); }

void CommandLine::add(Text name, bool& flag, Text help) const {
  as_flag(app_->add_flag_callback(name, [&flag] { flag = true; }, help));
}

void CommandLine::add(Text name, std::string& text, Text help) const {
  add_option(name, help, [&text](Text value) { text = value; });
}

void CommandLine::add(Text name, std::vector<std::string>& repeated, Text help) const {
  add_option(name, help, [&repeated](Text value) { repeated.push_back(value); })
      ->take_all()
      ->allow_extra_args(!name.starts_with('-'));
}

void CommandLine::add(Text name, std::optional<double>& number, double least, double most,
                      Text help) const {
  add_option(name, help,
             [=, &number](Text value) { number = to_number(name, value, least, most); });
}

void CommandLine::add(Text name, std::optional<std::int64_t>& number, std::int64_t least,
                      std::int64_t most, Text help) const {
  add_option(name, help,
             [=, &number](Text value) { number = to_number(name, value, least, most); });
}

void CommandLine::add(Text name, int& number, int least, int most, Text help) const {
  add_option(name, fmt::format("{} (default {})", help, number),
             [=, &number](Text value) { number = to_number(name, value, least, most); });
}

void CommandLine::add_choice(Text name, const std::vector<std::string>& choices, Text help,
                             const std::function<void(Text)>& set) const {
  const auto listed = fmt::to_string(fmt::join(choices, ", "));
  add_option(name, fmt::format("{}: {}", help, listed), [=](Text value) {
    if (!std::ranges::contains(choices, value)) {
      throw bad_input("{} takes one of {}, not \"{}\"", split(name, ' ').front(), listed, value);
    }
    set(value);
  });
}

}  // namespace orrery
