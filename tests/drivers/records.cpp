// Usage: drive-records FILE [COLUMN...]
// Prints each record as a JSON line of its place and its fields.
#include "questions/records.hpp"

#include "base/console.hpp"
#include "base/error.hpp"

int main(int count, char** arguments) try {
  using namespace orrery;
  const auto print = [](const Record& record) {
    print_line(Stream::Out, dump_json(JsonArray{record.place, record.fields}));
  };
  read_records(arguments[1], print, {.columns = {arguments + 2, arguments + count}});
} catch (const orrery::Error& error) {
  orrery::notice(error.what());
  return static_cast<int>(error.kind());
}
