#pragma once

#include <cstddef>
#include <expected>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "forge/scene.hpp"
#include "tools/instance.hpp"

namespace orrery::forge {

// One of the finds of a program's part.
struct Link {
  std::size_t part = 0;
  std::size_t find = 0;

  bool operator==(const Link&) const = default;
};

// A scene with its values, and what its tool made of them.
struct Part {
  const Scene* scene = nullptr;
  std::vector<Json> values;                // for each slot, in its unit
  std::vector<std::optional<Link>> links;  // for each slot: where its value came from
  std::shared_ptr<const Json> outputs;

  // Null if the tool gave none.
  const Json* output(std::string_view path) const;
};

// Parts that feed one another, without cycles. The first is the goal.
struct Program {
  std::vector<Part> parts;
  std::size_t asked = 0;  // which of the goal's finds

  Link goal() const { return {0, asked}; }
  const Find& find(Link link) const { return parts[link.part].scene->finds[link.find]; }
  // As it would be asked for; nothing unless it is a number that can be graded.
  std::optional<double> number(Link link) const;
  // As it would reach `slot`, within its range or not.
  std::optional<Json> value_for(const Slot& slot, Link link) const;

  // The parts, each after those that feed it.
  std::vector<std::size_t> order() const;
  // The finds of a part that others use; for the goal, the one that is asked.
  std::vector<Link> used(std::size_t part) const;
  // Whether `to` is `from`, or depends on it.
  bool feeds(std::size_t from, std::size_t to) const;
  // Its tools and how they nest, whatever the scenes and values: "c(a,b)".
  std::string shape(std::size_t part = 0) const;
};

bool is_realistic(const Slot& slot, const Json& value);

// The member of a slot's value that "{name.member}" stands for.
const Json& member_of(const Json& value, std::string_view member);

// With `references`, one for each part such as "$r2", links are passed by name and not by value.
Json arguments_of(const CallPattern& call, const Program& program, std::size_t part,
                  const std::vector<std::string>& references = {});

// Runs one part on its values. The error is its tool's, or says which output is out of bounds.
std::expected<void, std::string> run_part(Program& program, std::size_t part, Instance& tools,
                                          bool realistic = true);

// Runs a part, and all that depend on it. With `realistic`, every link must stay within its range.
bool run_from(Program& program, std::size_t part, Instance& tools, bool realistic);

// The answer if a slot held another value; nothing if there would be none.
std::optional<double> answer_with(Program program, std::size_t part, std::size_t slot, Json value,
                                  Instance& tools);

}  // namespace orrery::forge
