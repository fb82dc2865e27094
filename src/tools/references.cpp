#include "tools/references.hpp"

#include <fmt/ranges.h>

#include <optional>

#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "tools/types.hpp"
#include "units/scan.hpp"

namespace orrery {
namespace {

using namespace scan;
using Resolved = std::expected<Referent, std::string>;

// One of `.name`, `[3]` and `["a name"]`.
std::string_view take_step(std::string_view& path) {
  if (take(path, ".")) return take_bytes(path, path.find_first_of(".["));
  take(path, "[");
  const std::string_view closer = take(path, "\"") ? "\"]" : take(path, "'") ? "']" : "]";
  const auto step = take_bytes(path, path.find(closer));
  take(path, closer);
  return step;
}

Resolved step_into(const Referent& whole, std::string_view step) {
  if (const auto* array = whole.value->if_array()) {
    const auto size = std::ssize(*array);
    const auto index = parse_number<std::int64_t>(step);
    if (!index || *index < -size || *index >= size) {
      return std::unexpected(fmt::format("is a list of {}, counted from [0]", size));
    }
    return Referent{&(*array)[(*index + size) % size], element_type(whole.type), whole.unit};
  }
  const auto* object = whole.value->if_object();
  if (!object) return std::unexpected("has no parts");
  if (const auto* member = object->if_contains(step)) {
    const auto own_unit = step == "value" ? text_at(*whole.value, "/unit") : "";
    return Referent{member, element_type(whole.type), own_unit.empty() ? whole.unit : own_unit};
  }
  std::vector<std::string_view> keys;
  for (const auto& member : *object) keys.push_back(member.key());
  return std::unexpected(fmt::format("has no \"{}\"; it has {}", clip(step, 60),
                                     clip(fmt::to_string(fmt::join(keys, ", ")), 400)));
}

Resolved step_into_outputs(const PastResult& result, std::string_view name) {
  auto part = step_into({&result.value}, name);
  const auto port = std::ranges::find(result.tool->outputs, name, &Port::name);
  if (part && port != result.tool->outputs.end()) {
    part->type = port->type;
    if (!port->unit.empty()) part->unit = port->unit;
    // A tool whose unit varies names it in an output.
    if (part->unit.empty() && is_numeric(port->type)) {
      part->unit = text_at(result.value, "/unit");
    }
  }
  return part;
}

Resolved whole_result(const PastResult& result, std::string_view wanted) {
  const auto& outputs = result.tool->outputs;
  const auto fits = [&](const Port& port) {
    return outputs.size() == 1 || (!wanted.empty() && is_subtype(port.type, wanted));
  };
  if (std::ranges::count_if(outputs, fits) == 1) {
    return step_into_outputs(result, std::ranges::find_if(outputs, fits)->name);
  }
  // MCP wraps what is not an object.
  const auto& members = object_at(result.value, "");
  if (members.size() == 1 && members.contains("result")) return step_into_outputs(result, "result");
  return Referent{&result.value};
}

}  // namespace

bool is_reference(std::string_view text) {
  if (!take(text, "$r") || take_while(text, is_digit).empty()) return false;
  return text.empty() || ((text[0] == '.' || text[0] == '[') && !text.contains('\n'));
}

std::string reference_to(std::size_t index) { return fmt::format("$r{}", index + 1); }

Resolved resolve(std::string_view reference, const std::vector<PastResult>& results,
                 std::string_view wanted) {
  std::string_view path = reference.substr(2);
  const auto number = parse_number<std::int64_t>(take_while(path, is_digit)).value_or(0);
  const auto fail = [&](std::string_view rest, std::string_view why) {
    const auto known = reference.substr(0, reference.size() - rest.size());
    return std::unexpected(fmt::format("{} {}", clip(known, 200), why));
  };
  if (number < 1 || number > std::ssize(results)) {
    return fail(path, fmt::format("does not exist: {} calls have been made", results.size()));
  }
  const PastResult& result = results[number - 1];
  if (!result.tool) return fail(path, "is a call that failed");
  if (path.empty()) {
    const auto whole = whole_result(result, wanted);
    return whole ? whole : fail(path, whole.error());
  }
  // An index straight after the call's number goes into its only output.
  Resolved part = Referent{&result.value};
  if (path[0] == '[' && (is_digit(peek(path, 1)) || peek(path, 1) == '-')) {
    part = whole_result(result, "").value_or(*part);
  }
  while (!path.empty()) {
    const auto rest = path;
    const auto step = take_step(path);
    part = part->value == &result.value ? step_into_outputs(result, step) : step_into(*part, step);
    if (!part) return fail(rest, part.error());
  }
  return part;
}

}  // namespace orrery
