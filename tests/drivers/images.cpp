// Usage: drive-images FILE...
// Loads the figures of one question, writes them as out-0, out-1, ... and describes each in JSON.
#include "base/console.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "questions/image.hpp"

int main(int count, char** arguments) try {
  using namespace orrery;
  std::vector<Image> images;
  for (int i = 1; i < count; ++i) images.push_back(load_image(arguments[i]));
  JsonArray described;
  for (const auto& image : fit_together(images)) {
    write_file(fmt::format("out-{}", described.size()), image->bytes);
    described.push_back(JsonObject{{"media_type", image->media_type},
                                   {"hash", image->hash},
                                   {"width", image->width},
                                   {"height", image->height}});
  }
  print_line(Stream::Out, dump_json(described));
} catch (const orrery::Error& error) {
  orrery::notice(error.what());
  return static_cast<int>(error.kind());
}
