#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"
#include "evaluation/shard.hpp"
#include "questions/formats/text_stream.hpp"

// A shard of a set is one file of JSON lines: the set's settings, and then a draft for each of the
// shard's places. Drafts may repeat a question, which only the merge can know.
namespace orrery::forge {

// What fills a place in a set.
struct Draft {
  int attempts = 0;
  std::int64_t digest = 0;  // of its question
  JsonObject task;
  std::string trace;
  std::string figure;  // a PNG file, or nothing
};

// "shard-2-of-8.jsonl"
std::string file_name(Shard shard);

// Writes the file whole or not at all.
class ShardWriter {
 public:
  ShardWriter(const Path& folder, Shard shard, const JsonObject& settings);
  void write(const Draft& draft);
  void finish() { file_.finish(); }

 private:
  FileWriter file_;
};

class ShardReader {
 public:
  // Bad input unless the folders hold every shard of one set, made with these settings.
  ShardReader(const std::vector<Path>& folders, const JsonObject& settings);

  // Of the set's next place.
  Draft next();

 private:
  void open(const Path& path, const JsonObject& settings);

  std::map<std::int64_t, TextStream> files_;  // by number
  std::int64_t count_ = 0;
  std::int64_t place_ = 0;
};

}  // namespace orrery::forge
