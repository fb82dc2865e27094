#include "questions/records.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "questions/formats/formats.hpp"

namespace orrery {
namespace {

bool is_column_name(std::string_view header) {
  return std::ranges::all_of(
      header, [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_'; });
}

}  // namespace

std::string column_name(std::string_view header) {
  const auto words = replace_all(replace_all(header, "\u00A0", " "), "-", " ");
  return replace_all(collapse_space(lower(words)), " ", "_");
}

std::string format_extension(const Path& path) {
  const Path name = lower(path.filename().string());
  return (name.extension() == ".gz" ? name.stem() : name).extension();
}

bool RecordSink::wants(std::string_view header) const {
  return std::ranges::contains(options_.columns, column_name(header));
}

JsonObject RecordSink::with_column_names(JsonObject fields) const {
  if (std::ranges::all_of(fields, is_column_name, &JsonObject::value_type::key)) return fields;
  JsonObject renamed;
  for (auto& field : fields) {
    const auto name = column_name(field.key());
    if (!renamed.emplace(name, std::move(field.value())).second && wants(name)) {
      throw bad_input("two columns are called \"{}\"", name);
    }
  }
  return renamed;
}

void RecordSink::add(std::expected<Json, std::string> fields, const std::string& place,
                     char separator) const {
  if (stop().stop_requested()) throw interrupted();
  problems_.attempt(place, [&] {
    if (!fields) throw bad_input("{}", fields.error());
    if (!fields->is_object()) throw bad_input("a record must be a JSON object");
    Record record{with_column_names(std::move(fields->get_object())), place, separator};
    take_(record);
  });
}

void read_records(const Path& path, const TakeRecord& take, const RecordOptions& options,
                  Problems& problems) {
  const RecordSink sink(take, options, problems);
  const auto extension = format_extension(path);
  if (extension == ".parquet") return read_parquet(path, sink);

  TextStream text(path);
  if (!text.skip_any(" \n")) return;
  if (text.ahead().starts_with("version https://git-lfs")) {
    throw bad_input("{} only points to its data; run `git lfs pull`", path.string());
  }
  const bool opens_as_json = text.ahead().starts_with('{') || text.ahead().starts_with('[');
  if (extension.contains("json") || (opens_as_json && extension != ".csv" && extension != ".tsv")) {
    read_json(text, sink);
  } else {
    read_table(text, sink);
  }
}

void read_records(const Path& path, const TakeRecord& take, const RecordOptions& options) {
  Problems problems;
  read_records(path, take, options, problems);
  problems.throw_if_any();
}

}  // namespace orrery
