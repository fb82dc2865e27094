#pragma once

#include <string>
#include <vector>

#include "base/http.hpp"
#include "models/message.hpp"

namespace orrery {

// Keeps a request's images out of its JSON. Each is written as a marker that no text can forge, and
// encoded only as it goes to the socket. The request must outlive this object and the body.
class Figures {
 public:
  explicit Figures(const Request& request);

  bool empty() const { return images_.empty(); }

  // What stands for the base64 of one of the request's images, and for its data: URL.
  std::string base64(const Image& image) const;
  std::string data_url(const Image& image) const;

  // `json` with each marker replaced by its image.
  HttpBody splice(std::string json) const;

 private:
  std::vector<const ImageData*> images_;
  std::string token_;
};

}  // namespace orrery
