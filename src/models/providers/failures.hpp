#pragma once

#include <string>

#include "base/http.hpp"
#include "models/model.hpp"

// What the providers' errors mean. A compatible server may use any provider's form, so all forms
// are read together. `document` is a response's JSON or one of its events, or null if it has none.
namespace orrery {

// Whether a document that came with a status of success is an error all the same.
bool reports_error(const Json& document);

// Whether the error is a content filter's verdict, which is a reply rather than a failure.
bool is_block(const Json& document);

// The provider's own words on one short line of UTF-8, without `key`.
std::string error_text(const HttpResponse& response, const Json& document, std::string_view key);

Failure classify(const HttpResponse& response, const Json& document, const ModelSpec& spec,
                 std::string_view key);

// Replaces `key` in every string, should a server echo it.
void scrub(Json& document, std::string_view key);

}  // namespace orrery
