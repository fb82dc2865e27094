#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "questions/formats/formats.hpp"

namespace orrery {

// Arrow's libraries take longer to load than `orrery` takes to start, so another program has them.
void read_parquet(const Path& path, const RecordSink& sink) {
  const TemporaryFolder folder;
  const Path lines = folder.path() / "rows.jsonl";
  const Child converter({{beside_program("orrery-parquet"), path, lines}});
  if (converter.wait(sink.stop()) != 0) {
    throw bad_input("cannot read {} as Parquet: {}", path.string(),
                    clip(valid_utf8_prefix(trim(converter.output())), 300));
  }
  TextStream text(lines);
  while (!text.ahead().empty()) {
    const auto place = fmt::format("{}, row {}", path.string(), text.line());
    std::string line;
    text.read_until("\n", line);
    sink.add(parse_json(line), place);
  }
}

}  // namespace orrery
