#include "tools/sources.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "base/environment.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "tools/result_text.hpp"
#include "tools/sandbox/exposure.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{64} << 20;
constexpr std::size_t most_started_at_once = 8;

// Too large to hash, so its size and time stand for what it holds.
std::string stamp(const Path& file) {
  std::error_code absent;
  return fmt::format("{} {} {}\n", file.string(), file_size(file, absent),
                     last_write_time(file, absent).time_since_epoch().count());
}

auto starter(std::vector<std::string> command, Grants grants) {
  return [command = std::move(command), grants = std::move(grants)](const Placement& placement) {
    return mcp::stdio_channel(std::make_unique<Worker>(placement.workspace(), command, grants));
  };
}

// The build writes the worker's tools/list beside it, so that knowing its tools starts nothing.
Source native_source(const std::map<std::string, Path>& databases) {
  const Path program = beside_program("orrery-toolkits");
  const Path file = program.string() + ".json";
  auto catalogue = parse_json(read_file(file, max_file_bytes));
  if (!catalogue || !json_at(*catalogue, "/tools").is_array()) {
    throw failed("{} is damaged; remove it and build again", file.string());
  }
  Source source{.kind = Source::Kind::Native,
                .name = "orrery",
                .listing = std::move(catalogue->at("tools").get_array()),
                .identity = std::string(text_at(*catalogue, "/build")),
                .is_ours = true};
  Grants grants{.readable = {beside_program("orrery-modules")}};
  JsonObject paths;
  for (const auto& [name, path] : databases) {
    paths[name] = path.string();
    for (const char* suffix : {"", "-wal", "-shm"}) {
      if (const Path part = path.string() + suffix; exists(part)) grants.readable.push_back(part);
    }
    source.identity += stamp(path) + stamp(path.string() + "-wal");
  }
  grants.environment.push_back("ORRERY_DATABASES=" + dump_json(paths));
  for (auto& entry : source.listing) {
    if (databases.empty() || text_at(entry, "/name") != "query_database") continue;
    entry.at("description").as_string() +=
        fmt::format(" The user's databases: {}.", fmt::join(databases | std::views::keys, ", "));
  }
  source.connect = starter({program.string()}, std::move(grants));
  return source;
}

// Takes the look-ups out of `native`, for a worker that has the network and none of its databases.
Source split_off_lookups(Source& native, const LookupSettings& settings) {
  Source source{
      .kind = Source::Kind::Native, .name = "orrery", .identity = native.identity, .is_ours = true};
  JsonArray others;
  for (auto& entry : native.listing) {
    const bool is_lookup = std::ranges::contains(lookup_tools, text_at(entry, "/name"));
    (is_lookup ? source.listing : others).push_back(std::move(entry));
  }
  native.listing = std::move(others);
  Grants grants = lookup_grants(settings);
  grants.readable.push_back(beside_program("orrery-modules"));
  source.connect = [start = starter({beside_program("orrery-toolkits").string()}, grants)](
                       const Placement& placement) { return paced_channel(start(placement)); };
  return source;
}

void ask_for_tools(Source& source, const Limits& limits, const std::stop_token& stop) {
  std::optional<Workspace> workspace;
  const auto scratch = [&]() -> const Workspace& {
    return workspace ? *workspace : workspace.emplace(limits);
  };
  auto client = source.client({.workspace = scratch, .stop = stop});
  auto listing = client.list(limits.time);
  if (!listing && source.kind == Source::Kind::Python &&
      listing.error().kind == mcp::Failure::Kind::Refused) {
    source.refusal = clip_middle(listing.error().message, max_result_bytes);
    return;
  }
  if (!listing) {
    throw bad_input("the {} {} gave no tools: it {}",
                    source.kind == Source::Kind::Server ? "MCP server" : "toolkit", source.name,
                    clip_middle(listing.error().message, max_result_bytes));
  }
  source.revision = client.revision();
  source.listing = std::move(*listing);
  source.identity += dump_json(source.listing);
}

Source python_source(std::shared_ptr<const PythonHost> host, std::string name) {
  const auto connect = [host = std::move(host)](const Placement& placement) {
    return mcp::stdio_channel(host->start(placement.workspace(), placement.seed, placement.stop),
                              WholeFloats::WithPoint);
  };
  return {.kind = Source::Kind::Python, .name = std::move(name), .connect = connect};
}

// A source for each, so that a toolkit's packages are installed only once it is called.
std::vector<Source> bundled_python_sources() {
  std::vector<Source> sources;
  for (const auto& [module, tools] : PythonHost::bundled_tools()) {
    auto& source = sources.emplace_back(
        python_source(std::make_shared<PythonHost>(PythonSource{.bundled = module}), "orrery"));
    source.listing = tools.as_array();
    source.is_ours = true;
    source.identity = ORRERY_VERSION + dump_json(source.listing);
  }
  return sources;
}

Source toolkit_source(const PythonSource& toolkit, const Limits& limits,
                      const std::stop_token& stop) {
  const auto host = std::make_shared<const PythonHost>(toolkit);
  Source source = python_source(host, toolkit.file.stem());
  ask_for_tools(source, limits, stop);
  if (source.listing.empty() && source.refusal.empty() && toolkit.functions.empty()) {
    throw bad_input("{} defines no public function", toolkit.file.string());
  }
  for (const auto& file : host->files()) source.identity += sha256(read_file(file, max_file_bytes));
  for (const auto& path : toolkit.grants.readable) source.identity += stamp(path);
  return source;
}

// What a program of a Python or conda environment needs of it, and of the Python that it is made
// of.
std::vector<Path> environment_of(const Path& program) {
  const Path prefix = program.parent_path().parent_path();
  if (!exists(prefix / "pyvenv.cfg") && !exists(prefix / "conda-meta")) return {};
  std::vector<Path> paths;
  const auto add_programs_and_libraries = [&](const Path& root) {
    for (const char* part : {"bin", "lib", "lib64", "pyvenv.cfg"}) {
      if (exists(root / part)) paths.push_back(root / part);
    }
  };
  add_programs_and_libraries(prefix);
  if (const Path python = prefix / "bin/python"; exists(python)) {
    add_programs_and_libraries(canonical(python).parent_path().parent_path());
  }
  return paths;
}

Source server_source(const McpServerSettings& server, const Limits& limits,
                     const std::stop_token& stop) {
  Source source{
      .kind = Source::Kind::Server, .name = server.name, .revision = mcp::Revision::Unknown};
  if (server.command.empty()) {
    source.connect = [server](const Placement&) {
      return mcp::http_channel(server.url, server.headers);
    };
  } else {
    const Path program = find_program(server.command[0]);
    Grants grants = server.grants;
    source.identity = stamp(program);
    for (const auto& path : grants.readable) source.identity += stamp(path);
    grants.readable.append_range(environment_of(program));
    source.connect = starter(server.command, std::move(grants));
  }
  ask_for_tools(source, limits, stop);
  return source;
}

}  // namespace

mcp::Client Source::client(const Placement& placement) const {
  return {[this, placement] { return connect(placement); }, revision, placement.stop};
}

std::vector<Source> open_sources(const ToolConfiguration& configuration, bool built_in,
                                 const std::stop_token& stop) {
  const auto& [limits, python, servers, databases, lookups] = configuration;
  std::vector<Source> sources(python.size() + servers.size());
  parallel_for(sources.size(), most_started_at_once, [&](std::size_t index) {
    sources[index] = index < python.size()
                         ? toolkit_source(python[index], limits, stop)
                         : server_source(servers[index - python.size()], limits, stop);
  });
  if (built_in) {
    const auto next =
        sources.insert_range(sources.begin() + std::ssize(python), bundled_python_sources());
    const auto native = sources.insert(next, native_source(databases));
    Source online = split_off_lookups(*native, lookups);
    if (lookups.allowed) sources.insert(native + 1, std::move(online));
  }
  return sources;
}

}  // namespace orrery
