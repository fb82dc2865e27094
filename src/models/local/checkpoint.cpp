#include "models/local/checkpoint.hpp"

#include <set>

namespace orrery {
namespace {

constexpr std::size_t max_json_bytes = std::size_t{128} << 20;
constexpr std::int64_t max_size = std::int64_t{1} << 24;

}  // namespace

Checkpoint::Checkpoint(Path folder, std::string name)
    : folder_(std::move(folder)), name_(std::move(name)), config_(read_json("config.json")) {
  if (config_.is_null()) throw unsupported("it has no config.json");
}

Json Checkpoint::read_json(std::string_view file) const {
  const Path path = folder_ / file;
  if (!exists(path)) return nullptr;
  auto json = parse_json(read_text(path, max_json_bytes));
  if (!json) {
    throw bad_input("{} is damaged ({}); download or save it again", path.string(), json.error());
  }
  return *std::move(json);
}

std::int64_t Checkpoint::size(std::string_view key, std::int64_t fallback) const {
  const Json& given = json_at(config_, fmt::format("/{}", key));
  const auto size = given.is_null() ? fallback : integer_at(given, "");
  if (size <= 0 || size > max_size) {
    throw unsupported(fmt::format("config.json has no {} between 1 and {}", key, max_size));
  }
  return size;
}

std::vector<std::string> Checkpoint::weight_files() const {
  const Json index = read_json(shard_index);
  if (index.is_null() || exists(folder_ / whole_weights)) return {std::string(whole_weights)};
  std::set<std::string> files;
  for (const auto& [tensor, file] : object_at(index, "/weight_map")) {
    if (files.insert(as_text(file)).first->contains('/')) {
      throw unsupported(fmt::format("{} names a file outside its folder", shard_index));
    }
  }
  return {files.begin(), files.end()};
}

Error Checkpoint::unsupported(std::string_view why) const {
  return bad_input("cannot convert {}: {}. Use a GGUF version of the model instead", name_, why);
}

}  // namespace orrery
