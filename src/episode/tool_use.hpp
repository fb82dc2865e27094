#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "episode/episode.hpp"

// How policies show tools to a model, and how a tool step is carried out.
namespace orrery {

inline constexpr std::string_view search_tool_name = "search_tools";

// What a model is shown at first: the whole of a small catalogue; of a large one, the `count` that
// suit the question best, the primitives that it will need, and a tool that searches the rest.
std::vector<const Tool*> first_tools(const Question& question, const Toolbox& toolbox,
                                     std::size_t count);

// `shown`, and then the tools that the episode's searches have found.
std::vector<const Tool*> with_found_tools(std::vector<const Tool*> shown, const State& state,
                                          const Toolbox& toolbox);

// For a prompt: each tool with its arguments.
std::string list_tools(const std::vector<const Tool*>& tools, const Prompts& prompts);

// Says which files the workspace starts with, if any.
void add_files_note(std::vector<Part>& parts, const Question& question, const Prompts& prompts);

// The pictures that step `number` made, or a note where `reader` is not shown them.
void add_pictures(std::vector<Part>& parts, const State& state, int number, const Model& reader,
                  const Prompts& prompts);

// From an object, or from text that holds one. Other text stays text, which the tool refuses.
Json read_arguments(const Json& given);

// Fills in the result and the finding of `step`, which is about to follow the steps of `state`.
void run_tool(const State& state, Step& step, const Context& context);

}  // namespace orrery
