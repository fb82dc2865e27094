#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/setting.hpp"
#include "cli/command_line.hpp"

namespace orrery {

struct Method;

// What commands share. Flags fill it first, and the configuration file fills what they left unset.
struct Options {
  std::string config;
  std::string store;
  bool json = false;

  std::string orchestrator;
  std::vector<std::string> experts;
  std::string recorded;
  std::string prompts;
  bool local_only = false;
  Setting tools{.value = JsonObject()};  // the configuration's [tools] table

  std::optional<double> budget;
  std::optional<std::int64_t> seed;
  std::optional<std::int64_t> concurrency;
  bool fresh = false;
  std::set<std::string> method_flags;  // those given, --orchestrator among them

  // --config, --store, --json
  void add_store_flags(const CommandLine& command);
  // Those, and the flags of any command that calls models.
  void add_call_flags(const CommandLine& command, double default_budget);
  void add_expert_flags(const CommandLine& command);
  void add_concurrency_flag(const CommandLine& command, std::int64_t usual = 16);
  // The orchestrator, and `method` with its options.
  void add_method_flags(const CommandLine& command, Method& method);

  // Returns the file, which is empty if there is none.
  Setting read_configuration();
  Path store_folder() const;
  double budget_usd() const { return budget.value_or(default_budget_usd); }
  std::size_t threads() const;

  double default_budget_usd = 0;
  std::int64_t default_concurrency = 16;
};

}  // namespace orrery
