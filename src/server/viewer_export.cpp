#include "server/viewer_export.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "base/base64.hpp"
#include "base/console.hpp"
#include "base/embedded.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "server/viewer_data.hpp"
#include "training/training_log.hpp"

namespace orrery::server {
namespace {

constexpr std::size_t max_episode_bytes = std::size_t{64} << 20;

std::string data_url(std::string_view type, std::string_view bytes) {
  return fmt::format("data:{};base64,{}", type, to_base64(bytes));
}

// The answer to a route under /api/. Without a "<", no text can end its element.
std::string inlined(std::string_view route, const Json& json) {
  return fmt::format("<script type=\"application/json\" id=\"api/{}\">{}</script>\n", route,
                     replace_all(dump_json(json), "<", "\\u003c"));
}

// Adds the pictures that `json` names at any depth, but for those `seen`.
void add_pictures(Store& store, const Json& json, std::set<std::string>& seen, std::string& html) {
  for (const Json& item : array_at(json, "")) add_pictures(store, item, seen, html);
  for (const auto& member : object_at(json, "")) add_pictures(store, member.value(), seen, html);
  for (const Json& name : array_at(json, "/images")) {
    const auto hash = as_text(name);
    if (!seen.insert(hash).second) continue;
    if (const auto picture = find_picture(store, hash))
      html += inlined("blobs/" + hash, Json(data_url(picture->media_type, picture->bytes)));
  }
}

std::string inlined_run(Store& store, const Run& run) {
  const auto rows = list_episodes(store, run.id);
  std::string html;
  std::set<std::string> pictures;
  JsonArray lines;
  for (const auto& row : rows) {
    if (is_training(run)) break;
    if (html.size() > max_episode_bytes) {
      notice(fmt::format("the page holds the first {} of {} episodes, and the report on all",
                         lines.size(), rows.size()));
      break;
    }
    const Json episode = describe_episode(store, run, row);
    html +=
        inlined(fmt::format("runs/{}/episodes/{}/{}", run.id, row.position, row.epoch), episode);
    add_pictures(store, episode, pictures, html);
    // The page searches these lines, so they hold whole questions.
    lines.push_back(episode_line(store, run, row, max_episode_bytes));
  }
  html += inlined(fmt::format("runs/{}/episodes", run.id), lines);
  html += inlined("runs/" + run.id, describe_run(run, rows)) + inlined("exported", Json(run.id));
  return html;
}

// A module in a data URL has no folder, so its imports go through an import map.
std::string inlined_assets(std::string_view nonce) {
  std::string styles;
  JsonObject modules;
  for (const auto& [path, text] : embedded_files()) {
    if (!path.starts_with("web/")) continue;
    if (path.ends_with(".css")) styles += text;
    if (path.ends_with(".js"))
      modules[path] = data_url("text/javascript", replace_all(text, "from \"./", "from \"web/"));
  }
  return fmt::format(
      R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; )"
      R"(script-src 'nonce-{0}'; style-src 'nonce-{0}'; img-src data:; base-uri 'none'; )"
      R"(form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'">
<link rel="icon" href="{1}">
<style nonce="{0}">{2}</style>
<script type="importmap" nonce="{0}">{{"imports":{3}}}</script>
<script type="module" nonce="{0}">import "web/main.js";</script>
)",
      nonce, data_url("image/svg+xml", embedded_files().at("web/icon.svg")), styles,
      dump_json(modules));
}

}  // namespace

void export_page(Store& store, const Run& run, const Path& out) {
  const std::string_view page = embedded_files().at("web/index.html");
  auto html = inlined_run(store, run);
  // No text holds its own hash, so none can hold the nonce, and one run always gives one file.
  html.insert(0, std::string(page.substr(0, page.find("<link"))) + inlined_assets(sha256(html)));
  html += page.substr(page.find("</head>"));
  out.empty() ? write_all(STDOUT_FILENO, html, "standard output") : write_file(out, html);
}

}  // namespace orrery::server
