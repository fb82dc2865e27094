#include "forge/shards.hpp"

#include "base/base64.hpp"
#include "base/error.hpp"
#include "forge/lines.hpp"

namespace orrery::forge {

std::string file_name(Shard shard) {
  return fmt::format("shard-{}-of-{}.jsonl", shard.number, shard.count);
}

ShardWriter::ShardWriter(const Path& folder, Shard shard, const JsonObject& settings)
    : file_(folder / file_name(shard)) {
  const JsonObject head{{"shard", shard.number}, {"shards", shard.count}, {"settings", settings}};
  file_.write(dump_json(head) + '\n');
}

void ShardWriter::write(const Draft& draft) {
  const JsonObject line{{"attempts", draft.attempts},
                        {"digest", draft.digest},
                        {"task", draft.task},
                        {"trace", draft.trace},
                        {"figure", to_base64(draft.figure)}};
  file_.write(dump_json(line) + '\n');
}

ShardReader::ShardReader(const std::vector<Path>& folders, const JsonObject& settings) {
  for (const auto& folder : folders) {
    bool has_shard = false;
    std::error_code no_folder;
    for (const Path& path : std::filesystem::directory_iterator(folder, no_folder)) {
      if (!path.filename().string().starts_with("shard-") || path.extension() != ".jsonl") continue;
      has_shard = true;
      open(path, settings);
    }
    if (!has_shard) throw bad_input("{} holds no shard of a set", folder.string());
  }
  for (std::int64_t number = 1; number <= count_; ++number) {
    if (!files_.contains(number)) throw bad_input("shard {} is missing", Shard{number, count_});
  }
}

void ShardReader::open(const Path& path, const JsonObject& settings) {
  TextStream file(path);
  const Json head = next_line(file).json();
  for (const auto& [key, value] : settings) {
    const auto theirs = dump_json(json_at(head, "/settings/" + std::string(key)));
    if (theirs == dump_json(value)) continue;
    throw bad_input("{} was made with {} {}, not {}; give every shard and the merge the same flags",
                    path.string(), std::string_view(key), theirs, dump_json(value));
  }
  const auto count = integer_at(head, "/shards");
  if (count < 1 || (count_ != 0 && count != count_)) {
    throw bad_input("{} is one of {} shards, and others are of {}", path.string(), count, count_);
  }
  count_ = count;
  files_.try_emplace(integer_at(head, "/shard"), std::move(file));
}

Draft ShardReader::next() {
  const Line line = next_line(files_.at(place_++ % count_ + 1));
  const Json draft = line.json();
  auto figure = from_base64(text_at(draft, "/figure"));
  if (!figure) throw bad_input("{}: its figure is damaged", line.place);
  return {static_cast<int>(integer_at(draft, "/attempts")), integer_at(draft, "/digest"),
          object_at(draft, "/task"), std::string(text_at(draft, "/trace")), *std::move(figure)};
}

}  // namespace orrery::forge
