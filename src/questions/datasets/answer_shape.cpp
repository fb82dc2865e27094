#include "questions/datasets/answer_shape.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace orrery {
namespace {

Json shape_of_list(const JsonArray& list) {
  if (list.empty()) return "<list>";
  JsonArray shapes;
  for (const auto& item : list) shapes.push_back(answer_shape(item));
  const bool alike = std::ranges::count(shapes, shapes[0]) == std::ssize(shapes);
  if (!alike || !shapes[0].is_string()) return shapes;
  return Json(fmt::format("<list of {} x {}>", list.size(), as_text(shapes[0])));
}

}  // namespace

Json answer_shape(const Json& gold) {
  if (gold.is_array()) return shape_of_list(gold.get_array());
  if (gold.is_number()) return "<number>";
  if (gold.is_bool()) return "<true or false>";
  if (!gold.is_object()) return gold.is_string() ? "<text>" : "<value or null>";
  JsonObject shape;
  for (const auto& [key, member] : gold.get_object()) shape[key] = answer_shape(member);
  return shape;
}

}  // namespace orrery
