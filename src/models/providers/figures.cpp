#include "models/providers/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/hash.hpp"

namespace orrery {

Figures::Figures(const Request& request) {
  for (const auto& message : request.messages) {
    for (const auto& part : message.parts) {
      if (part.image) images_.push_back(part.image.get());
    }
  }
  if (!images_.empty()) token_ = random_token();
}

// A marker is the token and the image's position. It ends its string, so a quote ends the number.
std::string Figures::base64(const Image& image) const {
  return fmt::format("{}{}", token_, std::ranges::find(images_, image.get()) - images_.begin());
}

std::string Figures::data_url(const Image& image) const {
  return fmt::format("data:{};base64,{}", image->media_type, base64(image));
}

HttpBody Figures::splice(std::string json) const {
  HttpBody body;
  std::size_t done = 0;
  while (!empty()) {
    const auto marker = json.find(token_, done);
    if (marker == std::string::npos) break;
    body.append(json.substr(done, marker - done));
    std::size_t position = 0;
    const char* number = json.data() + marker + token_.size();
    done = std::from_chars(number, json.data() + json.size(), position).ptr - json.data();
    body.append_as_base64(images_.at(position)->bytes);
  }
  json.erase(0, done);
  body.append(std::move(json));
  return body;
}

}  // namespace orrery
