#include "questions/datasets/dataset_figures.hpp"

#include <algorithm>
#include <memory>
#include <ranges>
#include <thread>

#include "base/base64.hpp"
#include "base/console.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_waiting_bytes = std::size_t{16} << 20;
constexpr unsigned max_threads = 8;

// A data URL, or a PNG or JPEG in bare base64.
bool is_embedded(std::string_view text) {
  return text.starts_with("data:") || text.starts_with("iVBORw0KGgo") || text.starts_with("/9j/");
}

bool is_within(const Path& path, const Path& folder) {
  const auto relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

std::string embedded_bytes(std::string_view text) {
  auto bytes = from_base64(text.substr(text.find(',') + 1));
  if (!bytes) throw bad_input("an embedded figure is not valid base64");
  return std::move(*bytes);
}

DatasetFigures::DatasetFigures(const DatasetFiles& files, const Path& extra, Problems& problems,
                               std::stop_token stop)
    : files_(files), extra_(extra), problems_(problems), stop_(std::move(stop)) {
  std::error_code ignored;
  if (!extra.empty() && !is_directory(extra, ignored)) {
    throw bad_input("--figures {} is not a folder", extra.string());
  }
}

void DatasetFigures::add(std::size_t item, const JsonArray& figures, const Path& file,
                         const std::string& place) {
  if (figures.size() > max_images) {
    throw bad_input("{} figures are over the limit of {}", figures.size(), max_images);
  }
  for (std::size_t i = 0; i < figures.size(); ++i) {
    const Json& figure = figures[i];
    if (figure.is_null()) continue;
    const auto bytes = text_at(figure, "/bytes");
    const auto text = trim(text_at(figure, figure.is_object() ? "/path" : ""));
    if (!bytes.empty() || is_embedded(text)) {
      jobs_.emplace_back(place, fmt::format("figure {}", i + 1),
                         embedded_bytes(bytes.empty() ? text : bytes));
      waiting_bytes_ += jobs_.back().bytes.size();
      uses_.emplace_back(item, jobs_.size() - 1);
      continue;
    }
    if (text.empty()) throw bad_input("figure {} is not a path, a data URL or bytes", i + 1);
    if (text.contains("://")) {
      throw bad_input("the figure {} is a URL; download it and give its path", clip(text, 100));
    }
    const auto [known, is_new] = job_of_path_.try_emplace(std::string(text), jobs_.size());
    if (is_new) jobs_.emplace_back(place, clip(text, 200), "", candidates(text, file));
    uses_.emplace_back(item, known->second);
  }
  if (waiting_bytes_ > max_waiting_bytes) check_waiting();
}

// Some benchmarks name figures by the path that they had on their maker's machine, or by their
// place in the folder images/.
std::vector<Path> DatasetFigures::candidates(std::string_view name, const Path& file) const {
  constexpr std::string_view folder = "images/";
  const std::string path = replace_all(name, "\\", "/");
  const auto at = ("/" + path).rfind(fmt::format("/{}", folder));
  const std::string tail = at == std::string::npos ? path : path.substr(at + folder.size());
  std::vector<Path> paths{file.parent_path() / path, files_.root / path,
                          files_.root / folder / tail};
  if (!extra_.empty()) paths.insert(paths.end(), {extra_ / path, extra_ / tail});
  for (auto& candidate : paths) candidate = absolute(candidate).lexically_normal();
  return paths;
}

Path DatasetFigures::locate(const Job& job) const {
  std::error_code error;
  const Path root = absolute(files_.root / "").lexically_normal();
  // Every file in the hub's cache is a link, made by its client, that leads out of the folder.
  const bool links_are_ours = root.string().contains("/datasets--");
  bool is_outside = false;
  for (const auto& path : job.candidates) {
    if (!is_regular_file(path, error)) continue;
    const Path real = canonical(path, error);
    if ((links_are_ours && is_within(path, root)) || is_within(real, canonical(root, error)) ||
        (!extra_.empty() && is_within(real, canonical(extra_, error)))) {
      return path;
    }
    is_outside = true;
  }
  if (!is_outside) throw bad_input("there is no figure {} in {}", job.name, root.string());
  throw bad_input(
      "the figure {} is outside the dataset's folder; allow its own with --figures FOLDER",
      job.name);
}

void DatasetFigures::download_waiting() const {
  const auto offered = files_.hub->files();
  std::vector<std::string> needed;
  for (const auto& job : jobs_ | std::views::drop(checked_)) {
    for (const auto& path : job.candidates) {
      const std::string name = path.lexically_relative(files_.root);
      if (!std::ranges::binary_search(offered, name)) continue;
      if (!exists(path)) needed.push_back(name);
      break;
    }
  }
  if (!needed.empty()) files_.hub->download(needed);
}

void DatasetFigures::check_waiting() {
  if (files_.hub) download_waiting();
  const auto first = std::exchange(checked_, jobs_.size());
  waiting_bytes_ = 0;
  const std::shared_ptr<void> clear_status(nullptr, [](void*) { set_status_line(""); });
  const auto threads = std::clamp(std::thread::hardware_concurrency(), 1U, max_threads);
  parallel_for(checked_ - first, threads, [&](std::size_t i) {
    if (stop_.stop_requested()) throw interrupted();
    set_status_line(fmt::format("checking figure {}", first + i + 1));
    auto& job = jobs_[first + i];
    problems_.attempt(job.place, [&] {
      job.figure =
          job.candidates.empty() ? Figure(std::move(job.bytes), job.name) : Figure(locate(job));
    });
    job = {.figure = std::move(job.figure)};
  });
}

void DatasetFigures::finish(std::vector<Item>& items) {
  check_waiting();
  for (const auto& [item, job] : uses_) {
    if (jobs_[job].figure) items[item].figures.push_back(*jobs_[job].figure);
  }
}

}  // namespace orrery
