#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"
#include "questions/problems.hpp"

namespace orrery {

inline constexpr std::size_t max_record_bytes = std::size_t{128} << 20;

struct Record {
  // An object whose keys have been through column_name(). A table's cells are strings, and its
  // empty ones are null. Bytes in a Parquet file are data URLs.
  Json fields;
  std::string place;   // "test.jsonl, line 12"
  char separator = 0;  // of a table's cells; 0 in other formats
};

// "question_id" for " Question ID".
std::string column_name(std::string_view header);

// ".jsonl" for "Test.JSONL.gz".
std::string format_extension(const Path& path);

struct RecordOptions {
  // The columns that the caller reads. They tell a table's header from a title above it.
  std::vector<std::string> columns;
  std::stop_token stop;
};

using TakeRecord = std::function<void(Record&)>;

// Streams the records of a JSON Lines, JSON, CSV or TSV file (each may be gzipped, or a pipe) or of
// a Parquet file. A record that cannot be read, or for which `take` throws bad input, is noted with
// its place and reading goes on. At the end, what was noted is thrown as one error.
void read_records(const Path& path, const TakeRecord& take, const RecordOptions& options = {});

// The same, for a caller with more to check before it throws the problems.
void read_records(const Path& path, const TakeRecord& take, const RecordOptions& options,
                  Problems& problems);

}  // namespace orrery
