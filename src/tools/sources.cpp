#include "tools/sources.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "tools/result_text.hpp"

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
  const Path program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("orrery-toolkits");
  const Path file = program.string() + ".json";
  auto catalogue = parse_json(read_file(file, max_file_bytes));
  if (!catalogue || !json_at(*catalogue, "/tools").is_array()) {
    throw failed("{} is damaged; remove it and build again", file.string());
  }
  Source source{.kind = Source::Kind::Native,
                .name = "orrery",
                .listing = std::move(catalogue->at("tools").get_array()),
                .identity = std::string(text_at(*catalogue, "/build"))};
  Grants grants;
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

Source python_source(const PythonSource& toolkit) {
  const auto host = std::make_shared<const PythonHost>(toolkit);
  Source source{.kind = Source::Kind::Python};
  source.connect = [host](const Placement& placement) {
    return mcp::stdio_channel(host->start(placement.workspace(), placement.seed, placement.stop));
  };
  if (toolkit.file.empty()) {
    source.name = "orrery";
    source.listing = PythonHost::bundled_tools();
    source.identity = ORRERY_VERSION + dump_json(source.listing);
  } else {
    source.name = toolkit.file.stem();
    source.identity = sha256(read_file(toolkit.file, max_file_bytes));
  }
  return source;
}

Source server_source(const ServerSettings& server) {
  Source source{
      .kind = Source::Kind::Server, .name = server.name, .revision = mcp::Revision::Unknown};
  if (server.command.empty()) {
    source.connect = [server](const Placement&) {
      return mcp::http_channel(server.url, server.headers);
    };
    return source;
  }
  source.connect = starter(server.command, server.grants);
  for (const Path word : server.command) {
    if (word.is_absolute()) source.identity += stamp(word);
  }
  return source;
}

void ask_for_tools(Source& source, const Limits& limits, const std::stop_token& stop) {
  std::optional<Workspace> workspace;
  const auto scratch = [&]() -> const Workspace& {
    return workspace ? *workspace : workspace.emplace(limits);
  };
  auto client = source.client({.workspace = scratch, .stop = stop});
  auto listing = client.list(limits.time);
  if (!listing) {
    throw bad_input("the {} {} gave no tools: it {}",
                    source.kind == Source::Kind::Server ? "MCP server" : "toolkit", source.name,
                    clip_middle(listing.error().message, max_result_bytes));
  }
  source.revision = client.revision();
  source.listing = std::move(*listing);
  source.identity += dump_json(source.listing);
}

}  // namespace

mcp::Client Source::client(const Placement& placement) const {
  return {[this, placement] { return connect(placement); }, revision, placement.stop};
}

std::vector<Source> open_sources(const ToolConfiguration& configuration, bool built_in,
                                 const std::stop_token& stop) {
  std::vector<Source> sources;
  std::vector<std::size_t> unlisted;
  const auto add_unlisted = [&](Source source) {
    unlisted.push_back(sources.size());
    sources.push_back(std::move(source));
  };
  for (const auto& toolkit : configuration.python) add_unlisted(python_source(toolkit));
  if (built_in) {
    sources.push_back(native_source(configuration.databases));
    sources.push_back(python_source({}));
  }
  for (const auto& server : configuration.servers) add_unlisted(server_source(server));
  parallel_for(unlisted.size(), most_started_at_once, [&](std::size_t index) {
    ask_for_tools(sources[unlisted[index]], configuration.limits, stop);
  });
  return sources;
}

}  // namespace orrery
