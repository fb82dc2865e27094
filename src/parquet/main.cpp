// Usage: orrery-parquet FILE OUTPUT
// Writes the rows of a Parquet file as JSON lines, with bytes as data URLs.
#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <fcntl.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>

#include "base/base64.hpp"
#include "base/console.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "questions/formats/expansion.hpp"

namespace orrery {
namespace {

constexpr int rows_at_once = 32;

template <class Value>
Value value_of(arrow::Result<Value> result) {
  PARQUET_THROW_NOT_OK(result.status());
  return std::move(result).ValueUnsafe();
}

Json to_json(const arrow::Scalar& scalar);

Json list_to_json(const arrow::Array& values) {
  JsonArray list;
  for (std::int64_t i = 0; i < values.length(); ++i) {
    list.push_back(to_json(*value_of(values.GetScalar(i))));
  }
  if (values.type_id() != arrow::Type::STRUCT || values.type()->num_fields() != 2 ||
      values.type()->field(0)->name() != "key") {
    return list;
  }
  JsonObject map;
  for (const auto& entry : list) map[as_text(json_at(entry, "/key"))] = json_at(entry, "/value");
  return map;
}

Json to_json(const arrow::Scalar& scalar) {
  if (!scalar.is_valid) return nullptr;
  const auto type = scalar.type->id();
  if (const auto* entry = dynamic_cast<const arrow::DictionaryScalar*>(&scalar)) {
    return to_json(*value_of(entry->GetEncodedValue()));
  }
  if (const auto* extended = dynamic_cast<const arrow::ExtensionScalar*>(&scalar)) {
    return to_json(*extended->value);
  }
  if (const auto* list = dynamic_cast<const arrow::BaseListScalar*>(&scalar)) {
    return list_to_json(*list->value);
  }
  if (const auto* members = dynamic_cast<const arrow::StructScalar*>(&scalar)) {
    JsonObject object;
    for (int i = 0; i < scalar.type->num_fields(); ++i) {
      object[scalar.type->field(i)->name()] = to_json(*members->value[i]);
    }
    return object;
  }
  if (const auto* bytes = dynamic_cast<const arrow::BaseBinaryScalar*>(&scalar)) {
    // Some writers do not mark their text as text. No image is valid UTF-8 and free of zeros.
    const auto view = bytes->view();
    const bool is_text = valid_utf8_prefix(view).size() == view.size() && !view.contains('\0');
    return is_text ? Json(view) : Json("data:;base64," + to_base64(view));
  }
  // Going through Arrow's own text keeps a 32-bit 0.1 from becoming 0.10000000149.
  const std::string text = scalar.ToString();
  const bool is_json = arrow::is_numeric(type) || type == arrow::Type::BOOL;
  return is_json ? parse_json(text).value_or(nullptr) : Json(text);
}

void convert(const std::string& input, const std::string& output) {
  parquet::ReaderProperties file_properties;
  file_properties.enable_buffered_stream();
  parquet::ArrowReaderProperties properties;
  properties.set_batch_size(rows_at_once);
  properties.set_pre_buffer(false);
  parquet::arrow::FileReaderBuilder builder;
  PARQUET_THROW_NOT_OK(builder.OpenFile(input, false, file_properties));
  const auto file = value_of(builder.properties(properties)->Build());
  const std::size_t file_bytes = std::filesystem::file_size(input);
  const auto footer = file->parquet_reader()->metadata();
  for (int i = 0; i < footer->num_row_groups(); ++i) {
    check_expansion(file_bytes, footer->RowGroup(i)->total_byte_size(), "it");
  }
  const auto batches = value_of(file->GetRecordBatchReader());

  const Descriptor out(open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));

  std::size_t written = 0;
  while (const auto batch = value_of(batches->Next())) {
    const auto rows = value_of(batch->ToStructArray());
    for (std::int64_t i = 0; i < rows->length(); ++i) {
      const auto line = dump_json(to_json(*value_of(rows->GetScalar(i)))) + '\n';
      check_expansion(file_bytes, written += line.size(), "it");
      write_all(out.get(), line, output);
    }
  }
}

}  // namespace
}  // namespace orrery

int main(int count, char** arguments) try {
  if (count != 3) throw orrery::bad_input("usage: orrery-parquet FILE OUTPUT");
  orrery::convert(arguments[1], arguments[2]);
} catch (const std::exception& error) {
  orrery::print_line(orrery::Stream::Err, error.what());
  return 1;
}
