#include "base/json.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serializer.hpp>
#include <cmath>

namespace orrery {
namespace {

constexpr int max_json_depth = 64;

// Without an early exit, so that the compiler checks many bytes at once.
bool needs_escapes(std::string_view text) {
  unsigned char found = 0;
  for (const unsigned char c : text) found |= (c < ' ') | (c == '"') | (c == '\\');
  return found != 0;
}

struct Writer {
  WholeFloats floats = WholeFloats::Bare;
  std::string out;
  boost::json::serializer scalars;
  std::array<char, 4096> piece;

  void scalar(const auto& value) {
    for (scalars.reset(value); !scalars.done();) out += scalars.read(piece.data(), piece.size());
  }

  void text(boost::json::string_view value) {
    if (needs_escapes(value)) return scalar(value);
    out.append(1, '"').append(value).append(1, '"');
  }

  // A model's JSON lies a few levels deeper in an episode than it came. What then has no `room`
  // is written as text, so that parse_json can read all that was stored.
  void write(const Json& value, int room) {
    if (room == 0 && value.is_structured()) {
      Writer inner;
      inner.write(value, -1);
      text(inner.out);
    } else if (const auto* object = value.if_object()) {
      out += '{';
      for (const auto& member : *object) {
        if (&member != object->begin()) out += ',';
        text(member.key());
        out += ':';
        write(member.value(), room - 1);
      }
      out += '}';
    } else if (const auto* array = value.if_array()) {
      out += '[';
      for (const auto& element : *array) {
        if (&element != array->begin()) out += ',';
        write(element, room - 1);
      }
      out += ']';
    } else if (value.is_string()) {
      text(value.get_string());
    } else if (!value.is_double()) {
      scalar(&value);
    } else if (std::isfinite(value.get_double())) {
      // Boost.JSON would write 0.05 as 5E-2, which people and models both read badly.
      const std::string_view digits(
          piece.data(), fmt::format_to(piece.data(), FMT_COMPILE("{}"), value.get_double()));
      out += digits;
      if (floats == WholeFloats::WithPoint && digits.find_first_of(".e") == digits.npos)
        out += ".0";
    } else {
      out += "null";
    }
  }
};

std::expected<Json, std::string> parse_with(std::string_view text,
                                            boost::json::parse_options options) {
  options.max_depth = max_json_depth;
  options.numbers = boost::json::number_precision::precise;
  boost::system::error_code error;
  Json value = boost::json::parse(text, error, {}, options);
  if (error == boost::json::error::too_deep) {
    return std::unexpected(fmt::format("nested over {} deep", max_json_depth));
  }
  if (error) return std::unexpected(error.message());
  return value;
}

}  // namespace

std::expected<Json, std::string> parse_json(std::string_view text) { return parse_with(text, {}); }

std::expected<Json, std::string> parse_python_json(std::string_view text) {
  if (!text.contains("NaN") || text.contains("Infinity")) return parse_json(text);
  return parse_json(text).or_else([&](const std::string&) {
    return parse_with(text, {.allow_infinity_and_nan = true}).and_then([](const Json& value) {
      return parse_json(dump_json(value));
    });
  });
}

std::string dump_json(const Json& value, WholeFloats floats) {
  Writer writer;
  writer.floats = floats;
  writer.write(value, max_json_depth);
  return std::move(writer.out);
}

const Json& json_at(const Json& value, std::string_view pointer) {
  static const Json missing;
  // Most pointers name one member, which is quicker to find without the general reader.
  if (value.is_object() && pointer.find_last_of("/~") == 0) {
    const Json* member = value.get_object().if_contains(pointer.substr(1));
    return member ? *member : missing;
  }
  boost::system::error_code error;
  const Json* found = value.find_pointer(pointer, error);
  return found ? *found : missing;
}

std::string_view text_at(const Json& value, std::string_view pointer) {
  const auto* found = json_at(value, pointer).if_string();
  return found ? std::string_view(*found) : "";
}

const JsonArray& array_at(const Json& value, std::string_view pointer) {
  static const JsonArray missing;
  const auto* found = json_at(value, pointer).if_array();
  return found ? *found : missing;
}

const JsonObject& object_at(const Json& value, std::string_view pointer) {
  static const JsonObject missing;
  const auto* found = json_at(value, pointer).if_object();
  return found ? *found : missing;
}

std::optional<double> number_at(const Json& value, std::string_view pointer) {
  const Json& found = json_at(value, pointer);
  if (!found.is_number()) return std::nullopt;
  return found.to_number<double>();
}

std::int64_t integer_at(const Json& value, std::string_view pointer) {
  boost::system::error_code error;
  const auto number = json_at(value, pointer).to_number<std::int64_t>(error);
  return error ? 0 : number;
}

bool flag_at(const Json& value, std::string_view pointer) {
  const bool* found = json_at(value, pointer).if_bool();
  return found && *found;
}

JsonObject& object_in(JsonObject& parent, std::string_view key) {
  Json& member = parent[key];
  return member.is_object() ? member.get_object() : member.emplace_object();
}

JsonArray& array_in(JsonObject& parent, std::string_view key) {
  Json& member = parent[key];
  return member.is_array() ? member.get_array() : member.emplace_array();
}

void merge(const JsonObject& from, JsonObject& into) {
  for (const auto& [key, value] : from) {
    if (value.is_object()) {
      merge(value.get_object(), object_in(into, key));
    } else if (!value.is_null()) {
      into[key] = value;
    }
  }
}

std::string as_text(const Json& value) {
  if (value.is_null()) return "";
  return value.is_string() ? std::string(value.get_string()) : dump_json(value);
}

}  // namespace orrery
