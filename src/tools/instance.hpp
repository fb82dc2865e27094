#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "store/store.hpp"
#include "tools/toolbox.hpp"

namespace orrery {

struct InputFile {
  std::string path;  // in the workspace
  std::string bytes;
};

// One task's own tools, workspace and seed. Making one costs nothing: workers start with the first
// call that needs them, and end with it. For one thread at a time.
//
// Each result is journalled under the calls that led to it, with its files by hash. So the same
// calls give the same results and the same workspace again, without running anything.
class Instance {
 public:
  struct Options {
    Store* store = nullptr;  // without one, nothing is journalled
    std::string draw;        // instances that differ in it share no results
    std::uint32_t seed = 0;
    std::vector<InputFile> files;
    std::stop_token stop;
  };

  Instance(Toolbox toolbox, Options options);
  ~Instance();

  const Toolbox& toolbox() const;

  // An unknown name, bad arguments, a hang and a crash all give a result that is an error. It
  // throws only when the run must stop.
  ToolResult call(std::string_view name, const Json& arguments);

  // Numbers the next call as the first again. Its workers and its workspace stay.
  void forget_results();

  // Writes the files that calls have made or changed into `folder`, and returns their paths. It
  // replaces no file that differs: "plot.png" then becomes "plot-2.png".
  std::vector<Path> save_outputs(const Path& folder);

 private:
  struct Internals;
  std::unique_ptr<Internals> internals_;
};

}  // namespace orrery
