#include "server/viewer.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "evaluation/compare.hpp"
#include "forge/graph.hpp"
#include "server/viewer_data.hpp"

namespace orrery::server {
namespace {

constexpr std::int64_t page_size = 50;
constexpr std::size_t line_bytes = 500;
// The report of a run with more is kept until the run changes.
constexpr std::int64_t few_episodes = 200;

// Trusted Types make the browser refuse innerHTML and its kin, should one ever slip in.
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

Refusal not_found(std::string_view what) {
  return {404, "not_found", fmt::format("there is no {}", what)};
}

Outgoing web_file(std::string_view path) {
  const auto file = embedded_files().find(path);
  if (file == embedded_files().end()) throw not_found("such file in the viewer");
  return {.type = path.ends_with(".js")    ? "text/javascript; charset=utf-8"
                  : path.ends_with(".css") ? "text/css; charset=utf-8"
                  : path.ends_with(".svg") ? "image/svg+xml"
                                           : "text/html; charset=utf-8",
          .body = std::string(file->second)};
}

std::int64_t whole_number(std::string_view text, std::string_view name) {
  if (const auto number = parse_number<std::uint32_t>(text)) return *number;
  throw bad_input("{} must be a whole number, not {:?}", name, clip(text, 40));
}

Window window_of(const Incoming& request) {
  const auto skip = request.parameter("skip");
  return {skip.empty() ? 0 : whole_number(skip, "skip"), page_size};
}

Json episodes(Store& store, const Run& run, const Incoming& request) {
  const auto page = browse_episodes(
      store, run.id,
      {request.parameter("outcome"), request.parameter("discipline"), request.parameter("text")},
      window_of(request));
  JsonArray items;
  for (const auto key : page.items)
    items.push_back(episode_line(store, run, find_episode(store, run.id, key).value(), line_bytes));
  return JsonObject{{"total", page.total}, {"items", std::move(items)}};
}

Json comparison(Store& store, std::string_view names) {
  std::vector<Run> runs;
  const auto ids = split(names, ',');
  if (ids.size() < 2 || std::ssize(ids) > page_size)
    throw bad_input("a comparison takes from 2 to {} runs", page_size);
  runs.reserve(ids.size());
  for (const auto id : ids) runs.push_back(find_run(store, id));
  return compare_runs(store, runs).json;
}

Json tools(const Toolbox& toolbox) {
  std::vector<const Tool*> all;
  JsonArray nodes;
  for (const Tool& tool : toolbox.tools()) {
    all.push_back(&tool);
    nodes.push_back(to_json(tool));
  }
  JsonObject graph = to_json(forge::tool_graph(std::move(all)));
  graph["nodes"] = std::move(nodes);
  return graph;
}

}  // namespace

Viewer::Viewer(const Path& store_folder, Toolbox toolbox)
    : store_(store_folder), toolbox_(std::move(toolbox)) {}

std::optional<Outgoing> Viewer::answer(const Incoming& request) {
  const std::string_view path = request.path;
  Outgoing outgoing;
  if (path == "/" || path.starts_with("/web/")) {
    outgoing = web_file(path == "/" ? "web/index.html" : path.substr(1));
  } else if (constexpr std::string_view blobs = "/api/blobs/"; path.starts_with(blobs)) {
    auto picture = find_picture(store_, path.substr(blobs.size()));
    if (!picture) throw not_found("such picture in the store");
    outgoing = {.type = picture->media_type, .body = std::move(picture->bytes)};
  } else if (path.starts_with("/api/")) {
    outgoing.body = dump_json(data(request));
  } else {
    return std::nullopt;
  }
  outgoing.headers = {{"Content-Security-Policy", content_policy}, {"Cache-Control", "no-store"}};
  return outgoing;
}

Json Viewer::data(const Incoming& request) {
  if (request.path == "/api/tools") return tools(toolbox_);
  if (request.path == "/api/compare") return comparison(store_, request.parameter("runs"));
  if (request.path == "/api/runs") return runs(request);
  // api/runs/RUN/episodes/POSITION/EPOCH
  const auto parts = split(std::string_view(request.path).substr(1), '/');
  if (parts.size() < 3 || parts[1] != "runs") throw not_found("such route");
  const Run run = find_run(store_, parts[2]);
  if (parts.size() == 3) return described(run);
  if (parts[3] == "episodes" && parts.size() == 4) return episodes(store_, run, request);
  if (parts[3] != "episodes" || parts.size() != 6) throw not_found("such route");
  const auto row = find_episode(
      store_, run.id, {whole_number(parts[4], "a position"), whole_number(parts[5], "an epoch")});
  if (!row) throw not_found(fmt::format("such episode in run {}", run.id));
  return describe_episode(store_, run, *row);
}

Json Viewer::runs(const Incoming& request) {
  const auto page = browse_runs(store_, {request.parameter("command"), request.parameter("text")},
                                window_of(request));
  JsonArray items;
  for (const auto& id : page.items)
    items.push_back(json_at(described(find_run(store_, id)), "/summary"));
  const auto commands = commands_of_runs(store_);
  return JsonObject{{"total", page.total},
                    {"items", std::move(items)},
                    {"commands", JsonArray(commands.begin(), commands.end())}};
}

Json Viewer::described(const Run& run) {
  const std::scoped_lock lock(mutex_);
  const auto revision = run_revision(store_, run.id);
  const auto known = large_runs_.find(run.id);
  if (known != large_runs_.end() && known->second.revision == revision) return known->second.json;
  Json json = describe_run(run, list_episodes(store_, run.id));
  if (integer_at(json, "/summary/episodes") > few_episodes) large_runs_[run.id] = {revision, json};
  return json;
}

}  // namespace orrery::server
