#include "questions/datasets/dataset_files.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <ranges>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "questions/records.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

constexpr int max_depth = 2;
constexpr std::array data_extensions{".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet"};
constexpr std::array usual_splits{"test", "train", "validation", "valid", "val", "dev"};

bool is_data_file(const std::string& name) {
  return std::ranges::contains(data_extensions, format_extension(name)) &&
         !Path(name).filename().string().starts_with('.');
}

// Whether `word` is in `name` between punctuation marks.
bool has_word(std::string_view name, std::string_view word) {
  const auto spaced = [](std::string_view text) {
    auto result = fmt::format(" {} ", lower(text));
    std::ranges::replace_if(
        result, [](char c) { return std::ispunct(static_cast<unsigned char>(c)); }, ' ');
    return result;
  };
  return spaced(name).contains(spaced(word));
}

Names those(const Names& names, const auto& condition) {
  return names | std::views::filter(condition) | std::ranges::to<Names>();
}

Names with_word(const Names& names, std::string_view word) {
  return those(names, [&](const auto& name) { return has_word(name, word); });
}

std::string listed(const Names& names) {
  constexpr std::size_t shown = 8;
  return fmt::format("{}{}", fmt::join(names | std::views::take(shown), ", "),
                     names.size() > shown ? fmt::format(" and {} more", names.size() - shown) : "");
}

Names files_under(const Path& folder) {
  Names names;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (; !error && entry != end(entry); entry.increment(error)) {
    if (entry.depth() == max_depth || entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    }
    names.push_back(entry->path().lexically_relative(folder));
  }
  if (error) throw bad_input("cannot read {}: {}", folder.string(), error.message());
  return names;
}

// The same for all shards of one table: "data/test-" for "data/test-00001-of-00004.parquet".
std::string table_of(const Path& name) {
  std::string file = name.filename();
  if (const auto count = file.find("-of-"); count != std::string::npos) file.resize(count);
  std::erase_if(file, [](unsigned char c) { return std::isdigit(c); });
  return name.parent_path() / file;
}

// Picks the files to read among those of a folder or a hub dataset.
class Choice {
 public:
  Choice(const std::string& dataset, const Names& all)
      : dataset_(dataset), names_(those(all, is_data_file)) {
    if (names_.empty())
      throw bad_input("{} has no {} file", dataset, fmt::join(data_extensions, ", "));
    std::ranges::sort(names_);
  }

  void keep_subset(const std::string& subset) {
    auto kept =
        those(names_, [&](const auto& name) { return ("/" + name).contains("/" + subset + "/"); });
    if (kept.empty()) kept = with_word(names_, subset);
    if (kept.empty())
      throw bad_input("{} has no subset \"{}\" among {}", dataset_, subset, listed(names_));
    names_ = kept;
  }

  // Whether the files' names give the split. If not, a column may.
  bool keep_split(const std::string& asked, const std::string& usual) {
    Names found;
    for (const char* split : usual_splits) {
      if (!with_word(names_, split).empty()) found.emplace_back(split);
    }
    const std::string split = !asked.empty() ? asked : found.size() == 1 ? found[0] : usual;
    if (auto kept = with_word(names_, split); !kept.empty()) {
      names_ = std::move(kept);
      return true;
    }
    if (!found.empty()) {
      throw bad_input("{} has no {} split; choose {} with --split", dataset_, split,
                      fmt::join(found, " or "));
    }
    // Beside other formats, a .json file is a description.
    auto tables = those(names_, [](const auto& name) { return !name.ends_with(".json"); });
    if (!tables.empty()) names_ = std::move(tables);
    return false;
  }

  Names shards() const {
    const auto depth = [](const auto& name) { return std::ranges::count(name, '/'); };
    const auto least = depth(std::ranges::min(names_, {}, depth));
    auto shards = those(names_, [&](const auto& name) { return depth(name) == least; });
    if (!std::ranges::all_of(shards,
                             [&](auto& name) { return table_of(name) == table_of(shards[0]); })) {
      throw bad_input("{} holds several datasets ({}); name one file, or a subfolder with --subset",
                      dataset_, listed(shards));
    }
    return shards;
  }

 private:
  std::string dataset_;
  Names names_;
};

}  // namespace

DatasetFiles find_dataset_files(const std::string& name, const std::string& split,
                                const std::string& usual_split, const std::string& subset,
                                const std::stop_token& stop) {
  if (name.empty()) throw bad_input("the dataset's name is empty");
  DatasetFiles files{.root = name};
  std::error_code ignored;
  // A misspelt path is not sent to the hub.
  if (is_hub_id(name) && !is_data_file(name) && !exists(files.root.parent_path(), ignored)) {
    files.hub.emplace(HubKind::Dataset, name, stop);
  } else if (!is_directory(files.root, ignored)) {
    if (!subset.empty()) throw bad_input("--subset needs a folder, and {} is none", name);
    return {absolute(files.root).parent_path(),
            {name},
            has_word(files.root.filename().string(), split)};
  }
  Choice choice(name, files.hub ? files.hub->files() : files_under(name));
  if (!subset.empty()) choice.keep_subset(subset);
  files.are_the_split = choice.keep_split(split, usual_split);
  const auto shards = choice.shards();
  if (files.hub) files.root = files.hub->download(shards);
  for (const auto& shard : shards) files.data.push_back(files.root / shard);
  notice(
      fmt::format("reading {} in {}{}", listed(shards), files.root.string(),
                  split.empty() && files.are_the_split ? " (--split chooses another split)" : ""));
  return files;
}

}  // namespace orrery
