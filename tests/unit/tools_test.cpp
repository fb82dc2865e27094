#include <gtest/gtest.h>

#include <random>

#include "base/text.hpp"
#include "tools/arguments.hpp"
#include "tools/listing.hpp"
#include "tools/result_text.hpp"
#include "tools/sandbox/python_host.hpp"
#include "tools/types.hpp"

namespace orrery {
namespace {

Json random_json(std::mt19937& draw, int depth) {
  static const auto words = std::to_array<const char*>(
      {"type", "items", "properties", "required", "anyOf",  "enum", "$ref",
       "#",    "array", "number",     "minimum",  "value",  "unit", "result",
       "x",    "2 eV",  "$r1",        "$r1.x[0]", "$r1[\"", "[1]",  "é\n"});
  const auto word = [&] { return words[draw() % words.size()]; };
  const auto kind = draw() % (depth > 0 ? 7 : 4);
  if (kind == 0) return draw() % 2 == 0 ? Json() : Json(true);
  if (kind == 1) return static_cast<double>(draw() % 9) / 2 - 1;
  if (kind < 4) return word();
  JsonArray array;
  JsonObject object;
  for (auto count = draw() % 5; count > 0; --count) {
    object[word()] = array.emplace_back(random_json(draw, depth - 1));
  }
  return kind == 4 ? Json(array) : Json(object);
}

TEST(ScientificTypes, KeepTheDimensionOfTheirParentsAndHavePossibleRanges) {
  for (const auto& [name, type] : scientific_types()) {
    SCOPED_TRACE(name);
    EXPECT_TRUE(parse_unit(type.unit));
    if (const auto* parent = find_type(type.parent); parent && !parent->unit.empty()) {
      EXPECT_TRUE(convert_unit(1, type.unit, parent->unit));
    }
    if (type.range && type.sign != Sign::Any) {
      EXPECT_GE(type.range->front(), 0);
    }
  }
}

TEST(ScientificTypes, AreOrderedByKindAndByDepthOfList) {
  EXPECT_TRUE(is_subtype("wavelength", "number"));
  EXPECT_TRUE(is_subtype("wavelength[]", "length[]"));
  EXPECT_TRUE(is_subtype("own", "own"));
  EXPECT_FALSE(is_subtype("length", "wavelength"));
  EXPECT_FALSE(is_subtype("length[]", "length"));
  EXPECT_FALSE(is_subtype("own", "number"));
}

TEST(ScientificTypes, SuitTheUnitsOfTheBundledPythonTools) {
  int units = 0;
  for (const auto& module : PythonHost::bundled_tools()) {
    for (const Json& entry : module.value().as_array()) {
      Tool tool = from_listing(entry);
      tool.inputs.append_range(tool.outputs);
      for (const auto& [name, type, unit] : tool.inputs) {
        EXPECT_TRUE(suits_type(unit, type)) << tool.name << ' ' << name;
        units += unit.empty() ? 0 : 1;
      }
    }
  }
  EXPECT_GT(units, 0);
}

TEST(Arguments, AnySchemaAndAnyValueGiveArgumentsOrAReadableError) {
  std::mt19937 draw(1);
  const std::vector tools{Tool{.inputs = {{"x", "energy[]", "J"}, {"value", "text"}}}};
  int bound = 0;
  for (int round = 0; round < 5000; ++round) {
    const std::vector results{PastResult{tools.data(), random_json(draw, 3)}};
    const Json schema = JsonObject{{"properties", JsonObject{{"x", random_json(draw, 3)}}}};
    const Json given = JsonObject{{"x", random_json(draw, 2)}, {"value", random_json(draw, 1)}};
    const auto arguments = bind_arguments(tools[0], schema, given, {tools, results});
    if (arguments) {
      ++bound;
      EXPECT_TRUE(parse_json(dump_json(*arguments)));
    } else {
      EXPECT_EQ(valid_utf8_prefix(arguments.error()), arguments.error());
    }
  }
  EXPECT_GT(bound, 500);
}

TEST(Summary, IsTheWholeValueIfItFitsAndBoundedIfNot) {
  std::mt19937 draw(2);
  for (int round = 0; round < 500; ++round) {
    const Json value = random_json(draw, 5);
    EXPECT_EQ(dump_json(parse_json(summary(value, 1 << 20)).value()), dump_json(value));
    const auto brief = summary(value, 40);
    EXPECT_LE(brief.size(), 43U);
    EXPECT_EQ(valid_utf8_prefix(brief), brief);
  }
}

}  // namespace
}  // namespace orrery
