#include "tools/configuration.hpp"

#include <algorithm>

#include "base/environment.hpp"
#include "base/http.hpp"
#include "units/scan.hpp"

namespace orrery {
namespace {

using S = const Setting&;

Path existing_path(S setting, const ToolSources& sources) {
  const Path path = setting.path(sources.configuration_folder);
  if (!exists(path)) throw bad_input("{}: there is no {}", setting.place, path.string());
  return absolute(path).lexically_normal();
}

// The name is not repeated unless it looks like one: it may be a key, pasted in.
std::string value_of_variable(S setting) {
  const auto name = setting.text();
  const auto fits = [](char c) { return scan::is_alphanumeric(c) || c == '_'; };
  if (!std::ranges::all_of(name, fits)) throw setting.must_be("an environment variable's name");
  auto value = environment_variable(name);
  if (value.empty()) throw bad_input("{}: the variable {} is not set", setting.place, name);
  return value;
}

Setting::Readers grant_readers(Grants& grants, const ToolSources& sources) {
  const auto read_network = [&](S s) {
    grants.network = s.flag();
    if (!grants.network || !sources.local_only) return;
    throw bad_input("{}: --local-only refuses a tool that is granted the network", s.place);
  };
  const auto read_paths = [&](S s) {
    for (S path : s.list()) grants.readable.push_back(existing_path(path, sources));
  };
  const auto read_variables = [&](S s) {
    for (S name : s.list()) {
      const auto value = value_of_variable(name);
      grants.environment.push_back(name.text() + "=" + value);
    }
  };
  return {{"network", read_network}, {"paths", read_paths}, {"variables", read_variables}};
}

PythonSource read_toolkit(S table, const ToolSources& sources) {
  PythonSource toolkit;
  auto readers = grant_readers(toolkit.grants, sources);
  readers["file"] = [&](S s) { toolkit.file = existing_path(s, sources); };
  readers["functions"] = [&](S s) { toolkit.functions = s.texts(); };
  table.read(readers);
  if (toolkit.file.empty()) throw table.must_be("given a file");
  return toolkit;
}

McpServerSettings read_remote_server(S table, const ToolSources& sources) {
  McpServerSettings server{.name = table.key};
  const auto read_url = [&](S s) {
    server.url = s.text();
    const auto url = parse_url(server.url);
    if (!url) throw s.must_be("a URL that begins with http:// or https://");
    if (url->has_credentials) throw s.must_be("without a password; name a key with api_key_env");
    if (sources.local_only && !url->is_loopback) {
      throw bad_input("{}: --local-only refuses the MCP server {}, which is on {}", s.place,
                      table.key, url->host);
    }
  };
  const auto read_headers = [&](S s) {
    for (S header : s.table()) server.headers[header.key] = value_of_variable(header);
  };
  table.read({
      {"url", read_url},
      {"api_key_env",
       [&](S s) { server.headers["Authorization"] = "Bearer " + value_of_variable(s); }},
      {"headers_env", read_headers},
  });
  return server;
}

McpServerSettings read_server(S table, const ToolSources& sources) {
  if (table.find("url")) return read_remote_server(table, sources);
  McpServerSettings server{.name = table.key};
  auto readers = grant_readers(server.grants, sources);
  readers["command"] = [&](S s) { server.command = s.texts(); };
  table.read(readers);
  if (server.command.empty()) throw table.must_be("given a command or a url");
  // The server runs in a workspace, where a script beside the configuration would not be found.
  for (auto& word : server.command) {
    const bool is_program = &word == server.command.data();
    const Path path = absolute(sources.configuration_folder / word).lexically_normal();
    std::error_code ignored;
    if ((is_program && !word.contains('/')) || !is_regular_file(path, ignored)) continue;
    word = path.string();
    if (!is_program) server.grants.readable.push_back(path);
  }
  return server;
}

std::string base_url(S setting) {
  auto text = setting.text();
  const auto url = parse_url(text);
  if (!url || url->has_credentials) throw setting.must_be("an http or https URL with no password");
  if (text.ends_with('/')) text.pop_back();
  return text;
}

}  // namespace

ToolConfiguration::ToolConfiguration(const ToolSources& sources) {
  const auto mebibytes = [](S s) { return static_cast<std::size_t>(s.integer(1, 1 << 24)) << 20; };
  const auto each = [](auto read) {
    return [read](S s) { std::ranges::for_each(s.table(), read); };
  };
  const auto read_lookups = [&](S s) {
    lookups.allowed = s.flag();
    if (lookups.allowed && sources.local_only)
      throw bad_input("{}: --local-only refuses look-ups, which use the network", s.place);
  };
  sources.configuration.read({
      {"lookups", read_lookups},
      {"pubchem_url", [&](S s) { lookups.pubchem_url = base_url(s); }},
      {"pdb_url", [&](S s) { lookups.pdb_url = base_url(s); }},
      {"timeout", [&](S s) { limits.time = Seconds(s.number(0.01, 86400)); }},
      {"memory_mb", [&](S s) { limits.memory = mebibytes(s); }},
      {"disk_mb", [&](S s) { limits.disk = mebibytes(s); }},
      {"processes", [&](S s) { limits.processes = s.integer(1, 1 << 16); }},
      {"databases", each([&](S s) { databases[s.key] = canonical(existing_path(s, sources)); })},
      {"toolkits", each([&](S s) { python.push_back(read_toolkit(s, sources)); })},
      {"servers", each([&](S s) { servers.push_back(read_server(s, sources)); })},
  });
  // A file that is named twice is served once, with the configuration's grants.
  for (const auto& toolkit : sources.python) {
    const auto same = [&](const PythonSource& other) {
      std::error_code ignored;
      return toolkit.functions.empty() && equivalent(other.file, toolkit.file, ignored);
    };
    if (std::ranges::none_of(python, same)) python.push_back({toolkit.file, toolkit.functions});
  }
}

}  // namespace orrery
