#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/toolbox.hpp"

// A scene is one way to use a tool, told in words. docs/forge.md has the file format.
namespace orrery::forge {

using Range = std::array<double, 2>;

// A value that a scene needs. It is stated in the question, or linked to an earlier result.
struct Slot {
  enum class Source { Either, Stated, Linked };

  std::string name;
  std::string type;
  std::string unit;
  Source source = Source::Either;
  std::optional<Range> range;  // of what is drawn, and of what may be linked
  bool links_beyond_range = false;
  bool whole = false;
  bool bare = false;    // its tool takes it without a unit, so a link would not be converted
  JsonArray choices;    // drawn instead of a range
  std::string formula;  // of other slots, instead of a draw
};

// A result that can be asked for, or passed on.
struct Find {
  std::string path;  // such as "peaks[0].height"
  std::string what;  // a noun phrase
  std::string type;
  std::string tool_unit;
  std::string unit;  // that it is asked in
  std::string symbol;
  bool magnitude = false;
};

// A call whose texts hold slots, as in "{mass}".
struct CallPattern {
  const Tool* tool = nullptr;
  JsonObject arguments;
};

struct Scene {
  std::string name;
  std::string topic;  // its file
  std::string discipline;
  std::string text;
  CallPattern call;
  CallPattern figure;       // draws what the text leaves out; most scenes have none
  std::vector<Slot> slots;  // those with a formula come last
  std::vector<Find> finds;
  std::map<std::string, Range> keep;  // by path: where outputs lie while the text is true
  bool slow = false;

  // The index of a slot, or the number of slots.
  std::size_t slot_named(std::string_view name) const;
};

// Replaces each {name} or {name.member}. Other braces stay.
std::string fill_slots(
    std::string_view text,
    const std::function<std::string(std::string_view name, std::string_view member)>& value_of);

// One that the tool gives no type has only its name.
Port input_of(const Tool& tool, std::string_view name);

// Gives a slot with nothing to draw from the range or the samples of its type, if it has any.
void take_prior_from_type(Slot& slot);

// A letter for a quantity of that type.
std::string symbol_for(std::string_view type);

// The scenes of these files and folders, or with none, the built-in ones. They refer into
// `toolbox`.
std::vector<Scene> read_scenes(const std::vector<Path>& places, const Toolbox& toolbox);

// A scene made from a tool's description and types. Bad input if they do not suffice.
Scene declared_scene(const Tool& tool);

}  // namespace orrery::forge
