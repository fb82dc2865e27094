#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

namespace orrery {

// Objects keep their keys in order of insertion. Beware that `Json x{y}` may wrap y in an array:
// write `Json x = y`, and build containers as JsonObject{...} and JsonArray{...}.
using Json = boost::json::value;
using JsonObject = boost::json::object;
using JsonArray = boost::json::array;

// Strict JSON in UTF-8, nested at most 64 deep. The error says why not.
std::expected<Json, std::string> parse_json(std::string_view text);

// The same, but the NaN that Python writes is null.
std::expected<Json, std::string> parse_python_json(std::string_view text);

// Compact, with numbers in their shortest exact form.
enum class WholeFloats { Bare, WithPoint };  // 1 or 1.0, which Python tells apart
std::string dump_json(const Json& value, WholeFloats floats = WholeFloats::Bare);

// Readers for documents that others wrote, where anything may be missing or of another type.
// `pointer` is a JSON Pointer such as "/choices/0/message". What is not there reads as null or
// empty. The results refer into `value`.
const Json& json_at(const Json& value, std::string_view pointer);
std::string_view text_at(const Json& value, std::string_view pointer);
const JsonArray& array_at(const Json& value, std::string_view pointer);
const JsonObject& object_at(const Json& value, std::string_view pointer);
std::optional<double> number_at(const Json& value, std::string_view pointer);
std::int64_t integer_at(const Json& value, std::string_view pointer);
bool flag_at(const Json& value, std::string_view pointer);

// The member `key`, made an object or an array if it is something else.
JsonObject& object_in(JsonObject& parent, std::string_view key);
JsonArray& array_in(JsonObject& parent, std::string_view key);

// Copies the members of `from` that are not null, merging objects member by member.
void merge(const JsonObject& from, JsonObject& into);

// A string's own text, nothing for null, and the JSON of anything else.
std::string as_text(const Json& value);

}  // namespace orrery
