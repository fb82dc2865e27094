// drive-embed MODEL TEXT…: prints each text's embedding as a line of JSON.

#include <span>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "models/local/embedder.hpp"

int main(int argc, char** argv) {
  using namespace orrery;
  try {
    Embedder embedder(argv[1]);
    for (const char* text : std::span(argv, argc).subspan(2)) {
      const auto vector = embedder.embed(text, {});
      print_line(Stream::Out, dump_json(JsonArray(vector.begin(), vector.end())));
    }
  } catch (const Error& error) {
    notice(error.what());
    return static_cast<int>(error.kind());
  }
}
