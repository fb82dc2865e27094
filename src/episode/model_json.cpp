#include "episode/model_json.hpp"

#include <algorithm>

#include "base/loose_json.hpp"
#include "grading/quoted.hpp"

namespace orrery {

std::optional<Json> find_json_object(std::string_view text,
                                     std::initializer_list<std::string_view> keys) {
  std::optional<Json> last;
  // A false start may read to the end of the text, so only so many are followed.
  int false_starts = 0;
  for (auto at = text.find('{'); at != std::string_view::npos && false_starts < 16;
       at = text.find('{')) {
    text.remove_prefix(at);
    const auto key = text.find_first_not_of(" \t\r\n", 1);
    std::size_t length = 1;
    if (key != std::string_view::npos && text[key] == '"') {
      const auto candidate = text.substr(0, grading::enclosed_length(text));
      if (auto json = parse_loose_json(candidate)) {
        length = candidate.size();
        // A tool's arguments are not prose: in code, \ne is a new line that begins with e.
        if (json->as_object().contains("arguments")) {
          if (const auto exact = parse_json(candidate))
            json->at("arguments") = exact->at("arguments");
        }
        const auto has = [&](std::string_view name) { return json->as_object().contains(name); };
        if (keys.size() == 0 || std::ranges::any_of(keys, has)) last = std::move(*json);
      } else {
        ++false_starts;
      }
    }
    text.remove_prefix(length);
  }
  return last;
}

}  // namespace orrery
