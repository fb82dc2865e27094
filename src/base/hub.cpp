#include "base/hub.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <ranges>

#include "base/console.hpp"
#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/names.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

constexpr std::uintmax_t large_download = 20'000'000;
constexpr std::size_t max_listing_bytes = std::size_t{256} << 20;
constexpr std::ptrdiff_t files_at_once = 2000;  // A command line has only so much room.
// A line of the client's listing is a size, a date in a field of this width, and a name.
constexpr std::ptrdiff_t date_width = 23;

std::vector<std::string> client_environment() {
  auto variables = inherited_environment(
      {"HF_", "HOME=", "XDG_", "HTTP_PROXY=", "HTTPS_PROXY=", "ALL_PROXY=", "NO_PROXY=",
       "http_proxy=", "https_proxy=", "all_proxy=", "no_proxy=", "SSL_CERT_",
       "REQUESTS_CA_BUNDLE=", "CURL_CA_BUNDLE=", "TERM=", "COLUMNS=", "NO_COLOR="});
  for (const std::string name : {"HF_HUB_DISABLE_TELEMETRY=", "HF_HUB_DISABLE_UPDATE_CHECK="}) {
    std::erase_if(variables, [&](const auto& variable) { return variable.starts_with(name); });
    variables.push_back(name + "1");
  }
  // The user's own Python packages must not stand in for the client's.
  variables.emplace_back("PYTHONNOUSERSITE=1");
  return variables;
}

// The client ends with "Error: ..." and hints, or with a Python traceback.
Error client_error(HubKind kind, const std::string& id, std::string_view output) {
  const auto lines = split(trim(output), '\n');
  const auto marked =
      std::ranges::find_if(lines, [](auto line) { return line.contains("Error: "); });
  const bool is_traceback = output.contains("Traceback (most recent call last)");
  std::string_view line = marked == lines.end() || is_traceback ? lines.back() : *marked;
  if (line.starts_with("Error: ")) line.remove_prefix(line.find(' ') + 1);
  const std::string reason = clip(valid_utf8_prefix(line), 300);

  if (reason.contains("No space left") || reason.contains("quota exceeded")) {
    return failed(
        "the disk filled up while downloading {}; make room, or set HF_HOME to a folder "
        "on another disk",
        id);
  }
  if (reason.contains("' not found")) {
    return bad_input(
        "{} is neither a path on this machine nor a {} on the Hugging Face hub; "
        "check its spelling, and set HF_TOKEN if it is private",
        id, name_of(kind));
  }
  if (reason.contains("requires approval")) {
    return bad_input("{} is gated: accept its terms on its Hugging Face page, and set HF_TOKEN",
                     id);
  }
  return failed(
      "cannot download {} ({}). Check the network and HF_TOKEN and try again, or give "
      "the path of a copy",
      id, reason);
}

}  // namespace

bool is_hub_id(std::string_view text) {
  const auto is_name = [](std::string_view name) {
    return !name.empty() && !name.starts_with('.') && !name.starts_with('-') &&
           std::ranges::all_of(name, [](unsigned char c) {
             return std::isalnum(c) || c == '-' || c == '_' || c == '.';
           });
  };
  const auto names = split(text, '/');
  return names.size() == 2 && std::ranges::all_of(names, is_name);
}

HubRepository::HubRepository(HubKind kind, std::string id, std::stop_token stop)
    : kind_(kind), id_(std::move(id)), stop_(std::move(stop)) {
  const auto listing = run_client(
      {fmt::format("{}s", name_of(kind)), "ls", id_, "--recursive", "--format=agent"}, false);
  for (const auto line : split(listing, '\n')) {
    const auto entry = trim(line);
    std::uintmax_t size = 0;
    const auto [date, error] = std::from_chars(entry.begin(), entry.end(), size);
    if (error == std::errc{} && entry.end() - date > date_width && !entry.ends_with('/')) {
      sizes_.emplace(std::string(date + date_width, entry.end()), size);
    }
  }
}

std::vector<std::string> HubRepository::files() const {
  return sizes_ | std::views::keys | std::ranges::to<std::vector>();
}

Path HubRepository::download(const std::vector<std::string>& files) const {
  const auto bytes_missing = [&](const auto& is_there) {
    std::uintmax_t bytes = 0;
    for (const auto& file : files) {
      if (sizes_.contains(file) && !is_there(file)) bytes += sizes_.at(file);
    }
    return bytes;
  };
  if (bytes_missing([](const auto&) { return false; }) < large_download) return fetch(files, false);

  // Asking for next to nothing tells where the files go.
  Path folder = fetch({"config.json"}, false);
  const auto bytes = bytes_missing([&](const auto& file) { return exists(folder / file); });
  if (bytes == 0) return folder;
  require_space(folder, bytes, "HF_HOME");
  notice(fmt::format("downloading {} ({})", id_, size_text(bytes)));
  return fetch(files, is_terminal(Stream::Err));
}

Path HubRepository::fetch(const std::vector<std::string>& files, bool shows_progress) const {
  std::string output;
  for (const auto some : files | std::views::chunk(files_at_once)) {
    std::vector<std::string> arguments{"download", id_, "--format=quiet",
                                       fmt::format("--repo-type={}", name_of(kind_))};
    for (const auto& file : some) arguments.push_back("--include=" + replace_all(file, "[", "[[]"));
    output = run_client(std::move(arguments), shows_progress);
  }
  return absolute(Path(split(trim(output), '\n').back()));
}

std::string HubRepository::run_client(std::vector<std::string> arguments,
                                      bool shows_progress) const {
  arguments.insert(arguments.begin(), bundled_program("hf"));
  Command command{std::move(arguments), client_environment(), shows_progress, max_listing_bytes};
  if (shows_progress && environment_variable("HF_HUB_DISABLE_PROGRESS_BARS").empty()) {
    command.environment.emplace_back("HF_HUB_DISABLE_PROGRESS_BARS=0");
  }
  const Child client(command);
  if (client.wait(stop_) == 0) return client.output();
  throw client_error(kind_, id_, shows_progress ? "see above" : client.output());
}

}  // namespace orrery
