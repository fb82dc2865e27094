#include "toolkits/wire.hpp"

namespace orrery::toolkits {

JsonObject object_schema(JsonObject properties, JsonArray required) {
  return {{"type", "object"},
          {"properties", std::move(properties)},
          {"required", std::move(required)},
          {"additionalProperties", false}};
}

JsonObject Wire<std::complex<double>>::schema() {
  const auto part = Wire<double>::schema();
  return {{"anyOf", JsonArray{part, object_schema({{"real", part}, {"imag", part}}, {})}}};
}

std::complex<double> Wire<std::complex<double>>::read(const Json& json) {
  if (json.is_number()) return Wire<double>::read(json);
  return {number_at(json, "/real").value_or(0), number_at(json, "/imag").value_or(0)};
}

Json Wire<std::complex<double>>::write(std::complex<double> number) {
  if (number.imag() == 0) return number.real();
  JsonObject parts(2);
  parts.emplace("real", number.real());
  parts.emplace("imag", number.imag());
  return parts;
}

}  // namespace orrery::toolkits
