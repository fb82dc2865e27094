#pragma once

#include "cli/command_line.hpp"

// Each adds one command to the program, and lives in the file of that command's name.
namespace orrery {

void add_ask(const CommandLine& program);
void add_grade(const CommandLine& program);
void add_eval(const CommandLine& program);
void add_forge(const CommandLine& program);
void add_completion(const CommandLine& program);
void add_doctor(const CommandLine& program);
void add_init(const CommandLine& program);
void add_profile(const CommandLine& program);
void add_runs(const CommandLine& program);
void add_runs_merge(const CommandLine& runs);
void add_search(const CommandLine& program);
void add_train(const CommandLine& program);
void add_train_router(const CommandLine& train);
void add_train_orchestrator(const CommandLine& train);
void add_train_agent(const CommandLine& train);
void add_curve(const CommandLine& program);
void add_serve(const CommandLine& program);
void add_mcp(const CommandLine& program);
void add_tools(const CommandLine& program);

}  // namespace orrery
