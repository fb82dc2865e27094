#include "questions/dataset.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "questions/datasets/cells.hpp"
#include "questions/datasets/choice_golds.hpp"
#include "questions/datasets/column_check.hpp"
#include "questions/datasets/dataset_figures.hpp"
#include "questions/datasets/decimal_commas.hpp"
#include "questions/datasets/sciagentbench.hpp"

namespace orrery {
namespace {

// Joins texts so that no two sequences of them give the same bytes.
class Digest {
 public:
  void add(std::string_view text) {
    bytes_.append(fmt::format_int(text.size()).c_str()).append(":").append(text);
  }
  void add_all(const auto& texts) {
    add(fmt::format_int(std::ranges::size(texts)).c_str());
    for (const auto& text : texts) add(text);
  }
  std::string finish() const { return sha256(bytes_); }

 private:
  std::string bytes_;
};

// What a model is shown. The gold is left out, so that mending one changes no id.
Digest digest_of_question(const Item& item) {
  Digest digest;
  digest.add(item.question.text);
  digest.add_all(item.question.options);
  digest.add(item.question.unit);
  digest.add_all(item.figures | std::views::transform(&Figure::hash));
  return digest;
}

// The same for 2.50, "2.5" and "2.50", and for JSON and a cell that spells it out.
std::string canonical_gold(const Gold& gold) {
  auto text = as_text(gold.answer);
  if (gold.kind == AnswerKind::Text) return text;
  if (lower(text) == "true" || lower(text) == "false") return lower(text);
  const auto json = parse_json(text);
  return json ? dump_json(*json) : text;
}

std::string hash_of(const std::vector<Item>& items) {
  std::vector<std::string> digests;
  digests.reserve(items.size());
  for (const auto& item : items) {
    auto digest = digest_of_question(item);
    digest.add(item.question.id);
    digest.add(item.question.multiple ? "multiple" : "");
    digest.add(item.question.discipline);
    digest.add(item.source);
    digest.add(canonical_gold(item.gold));
    digest.add(item.gold.kind ? name_of(*item.gold.kind) : "");
    digest.add_all(item.gold.steps);
    if (item.reference_calls > 0) digest.add(fmt::to_string(item.reference_calls));
    digests.push_back(digest.finish());
  }
  std::ranges::sort(digests);
  Sha256 hash;
  for (const auto& digest : digests) hash.add(digest);
  return hash.finish();
}

void settle_ids(std::vector<Item>& items, Problems& problems) {
  std::unordered_map<std::string, std::size_t> repeats;
  std::unordered_map<std::string_view, const Item*> owners(items.size());
  for (auto& item : items) {
    auto& id = item.question.id;
    if (id.empty()) {
      id = "q-" + digest_of_question(item).finish().substr(0, 13);
      if (const auto count = ++repeats[id]; count > 1) id += fmt::format("-{}", count);
    }
    if (const auto [owner, is_new] = owners.emplace(id, &item); !is_new) {
      problems.add(item.place, fmt::format("the id \"{}\" is also that of {}", clip(id, 100),
                                           owner->second->place));
    }
  }
}

// "Physics" and "physics." are one discipline, called by its commonest spelling.
void unify_disciplines(std::vector<Item>& items) {
  const auto key = [](std::string_view name) {
    return lower(name.substr(0, name.find_last_not_of('.') + 1));
  };
  std::map<std::string, std::size_t> uses;
  for (const auto& item : items) ++uses[item.question.discipline];
  std::map<std::string, std::string> commonest;
  for (const auto& [name, count] : uses) {
    auto& best = commonest.try_emplace(key(name), name).first->second;
    if (count > uses.at(best)) best = name;
  }
  for (auto& item : items) item.question.discipline = commonest.at(key(item.question.discipline));
}

class Loader {
 public:
  Loader(const std::string& name, const DatasetOptions& options, const std::stop_token& stop)
      : name_(name), options_(options), stop_(stop) {}

  Dataset load() {
    for (const auto& file : files_.data) {
      read_records(
          file, [&](const Record& record) { take(record, file); }, {layouts_.columns(), stop_},
          problems_);
    }
    columns_.finish(name_);
    figures_.finish(items_);
    settle_choice_golds(items_, facts_, problems_);
    settle_decimal_commas(items_, facts_, problems_);
    settle_ids(items_, problems_);
    problems_.throw_if_any();
    if (items_.empty()) throw no_questions();
    if (held_out_ > 0)
      notice(fmt::format("{} questions of the test split are left out", held_out_));
    unify_disciplines(items_);
    auto hash = hash_of(items_);
    return {std::move(items_), std::move(hash)};
  }

 private:
  void take(const Record& record, const Path& file) {
    const Layout& layout = layouts_.of(record.fields);
    if (!columns_.passes(record, layout) || !is_in_split(record, layout)) return;
    if (items_.size() == max_questions) {
      throw bad_input("the dataset is over the limit of {} questions", max_questions);
    }
    auto row = read_row(record, layout);
    if (options_.answer_base) row.facts.answer_base = options_.answer_base;
    items_.push_back(std::move(row.item));
    facts_.push_back(row.facts);
    figures_.add(items_.size() - 1, row.figures, file, record.place);
  }

  bool is_in_split(const Record& record, const Layout& layout) {
    if (options_.split.empty()) return !is_held_out(record);
    if (split_is_of_layout_) return layout.is_in_split(options_.split, record.fields);
    const auto split = lower(cell_text(json_at(record.fields, "/split")));
    // A file's name gives way to a row that plainly says otherwise.
    const auto is_plain = [](std::string_view name) { return name == "train" || name == "test"; };
    if (files_.are_the_split && !(is_plain(split) && is_plain(lower(options_.split)))) return true;
    if (!split.empty()) splits_seen_.insert(split);
    return split == lower(options_.split);
  }

  // What learns from a file of several splits must not learn from its test questions.
  bool is_held_out(const Record& record) {
    const bool held = options_.usual_split == "train" &&
                      lower(cell_text(json_at(record.fields, "/split"))) == "test";
    held_out_ += held;
    return held;
  }

  Error no_questions() const {
    if (held_out_ > 0) {
      return bad_input("{} holds only test questions; to learn from them, give --split test",
                       name_);
    }
    if (options_.split.empty()) return bad_input("{} holds no questions", name_);
    return bad_input("{} holds no questions of the split \"{}\"{}{}", name_, options_.split,
                     splits_seen_.empty() ? "" : "; it has ",
                     fmt::join(splits_seen_ | std::views::take(10), ", "));
  }

  const std::string& name_;
  const DatasetOptions& options_;
  const std::stop_token& stop_;
  const Layouts layouts_{options_.columns};
  const bool split_is_of_layout_ = Layouts::define_split(options_.split);
  const DatasetFiles files_ = find_dataset_files(name_, split_is_of_layout_ ? "" : options_.split,
                                                 options_.usual_split, options_.subset, stop_);
  Problems problems_;
  ColumnCheck columns_{layouts_, problems_};
  DatasetFigures figures_{files_, options_.figures, problems_, stop_};
  std::vector<Item> items_;
  std::vector<RowFacts> facts_;
  std::set<std::string> splits_seen_;
  std::size_t held_out_ = 0;
};

}  // namespace

Question Item::with_figures() const {
  Question whole = question;
  for (const auto& figure : figures) whole.images.push_back(figure.load());
  whole.images = fit_together(std::move(whole.images));
  return whole;
}

Dataset load_dataset(const std::string& name, const DatasetOptions& options,
                     const std::stop_token& stop) {
  auto benchmark = load_sciagentbench(name, options, stop);
  if (!benchmark) return Loader(name, options, stop).load();
  benchmark->hash = hash_of(benchmark->items);
  return std::move(*benchmark);
}

}  // namespace orrery
