#pragma once

#include <expected>
#include <string_view>

#include "base/http.hpp"
#include "models/model.hpp"
#include "models/providers/dialect.hpp"

namespace orrery {

// What is needed to make sense of a response.
struct Exchange {
  const Dialect& dialect;
  const ModelSpec& spec;
  const Request& request;
  std::string_view key;  // kept out of the result
};

// Reads a whole response, be it one JSON document or a stream of server-sent events.
std::expected<Reply, Failure> read_response(const Exchange& exchange, const HttpResponse& response);

}  // namespace orrery
