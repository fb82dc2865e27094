#pragma once

#include <expected>
#include <string>

#include "questions/formats/text_stream.hpp"
#include "questions/records.hpp"

// The readers behind read_records().
namespace orrery {

// Takes each record in turn from a reader, or the reason why there is none.
class RecordSink {
 public:
  RecordSink(const TakeRecord& take, const RecordOptions& options, Problems& problems)
      : take_(take), options_(options), problems_(problems) {}

  void add(std::expected<Json, std::string> fields, const std::string& place,
           char separator = 0) const;
  // Whether the caller reads the column with this header.
  bool wants(std::string_view header) const;
  const std::stop_token& stop() const { return options_.stop; }

 private:
  JsonObject with_column_names(JsonObject fields) const;

  const TakeRecord& take_;
  const RecordOptions& options_;
  Problems& problems_;
};

// One object a line, or an array of objects, which may be the one array of an outer object.
void read_json(TextStream& text, const RecordSink& sink);

// Cells between commas, semicolons, tabs or bars, quoted as in RFC 4180.
void read_table(TextStream& text, const RecordSink& sink);

void read_parquet(const Path& path, const RecordSink& sink);

}  // namespace orrery
