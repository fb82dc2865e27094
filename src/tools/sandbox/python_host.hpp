#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "tools/sandbox/worker.hpp"

namespace orrery {

struct PythonSource {
  // Empty for a bundled toolkit.
  Path file;
  // What tools/list gives: "function", "Class.method" or "method". Empty means the file's public
  // functions. A name that the file lacks is left out.
  std::vector<std::string> functions;
  Grants grants;
  // Without a file: the module of python/orrery/toolkits/.
  std::string bundled = "execute_code";
};

// Serves one Python file. Its workers answer tools/list and tools/call (MCP 2026-07-28). All hosts
// share one warm interpreter, so a host costs next to no memory. Thread-safe.
class PythonHost {
 public:
  // Starts nothing.
  explicit PythonHost(PythonSource source);
  ~PythonHost();

  // Forks a worker, which imports the file in `workspace`; if that fails, each request gets a
  // JSON-RPC error that says why. The first start installs missing packages, with a notice, and
  // loads them. Bad input if the file is missing or is not Python.
  std::unique_ptr<Worker> start(const Workspace& workspace, std::uint64_t seed,
                                const std::stop_token& stop) const;

  // The toolkit's file and the modules beside it that it imports, once a worker has started.
  std::vector<Path> files() const;

  // The `tools` of each bundled toolkit's tools/list, by module, without starting Python.
  static JsonObject bundled_tools();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace orrery
