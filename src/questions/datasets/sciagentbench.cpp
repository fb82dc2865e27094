#include "questions/datasets/sciagentbench.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "questions/datasets/answer_shape.hpp"
#include "questions/datasets/cells.hpp"
#include "questions/datasets/dataset_figures.hpp"
#include "questions/latex.hpp"
#include "questions/records.hpp"

namespace orrery {
namespace {

constexpr std::array subsets{"multi", "single"};
constexpr std::size_t max_toolkit_bytes = std::size_t{16} << 20;

Path file_of(const Path& root, std::string_view subset) {
  return root / "dataset" / fmt::format("refine_merged_{}_questions.json", subset);
}

std::string required_text(const Json& fields, std::string_view pointer) {
  auto text = cell_text(Json(mended_latex(as_text(json_at(fields, pointer)))));
  if (text.empty()) throw bad_input("`{}` is missing", pointer.substr(1));
  if (text.size() > max_question_bytes) {
    throw bad_input("`{}` is over the limit of {} MiB", pointer.substr(1),
                    max_question_bytes >> 20);
  }
  return text;
}

std::string discipline_of(std::string_view subject) {
  return std::string(subject == "Astronomy" || subject == "Statistics" ? "Physics" : subject);
}

// The Python files under toolkits/. A case's path to one is not real, but its base name is unique.
class Toolkits {
 public:
  explicit Toolkits(const Path& folder) : folder_(folder) {
    std::error_code absent;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, absent)) {
      if (entry.path().extension() == ".py" && entry.is_regular_file()) {
        files_.emplace(entry.path().filename(), entry.path());
      }
    }
  }

  // A file that is not there keeps its name, so that its task can be reported as lacking it.
  Path find(const std::string& name) const {
    const auto found = files_.lower_bound({name, {}});
    if (found == files_.end() || found->first != name) return folder_ / name;
    if (const auto next = std::next(found); next != files_.end() && next->first == name) {
      throw bad_input("the toolkit {} may be {} or {}; remove one", name, found->second.string(),
                      next->second.string());
    }
    return found->second;
  }

  // Of them all, since they import each other.
  std::string hash() const {
    Sha256 hash;
    for (const auto& [name, path] : files_) {
      hash.add(path.lexically_relative(folder_).string() +
               sha256(read_file(path, max_toolkit_bytes)));
    }
    return hash.finish();
  }

 private:
  Path folder_;
  std::set<std::pair<std::string, Path>> files_;
};

std::vector<DeclaredTool> declared_tools(const Json& fields, const Toolkits& toolkits) {
  std::vector<DeclaredTool> tools;
  for (const auto& entry : array_at(fields, "/usage_tool_protocol")) {
    const auto name = text_at(entry, "/function/name");
    const auto file = Path(text_at(entry, "/additionalProperties/function_path")).filename();
    if (name.empty() || file.extension() != ".py") {
      throw bad_input("tool {} needs a name, and a function_path to a .py file", tools.size() + 1);
    }
    if (std::ranges::contains(tools, name, &DeclaredTool::name)) {
      throw bad_input("the tool {} is declared twice", clip(name, 100));
    }
    tools.push_back({toolkits.find(file), std::string(name),
                     std::string(text_at(entry, "/function/description")),
                     object_at(entry, "/function/parameters/properties")});
  }
  return tools;
}

// The original task, and then the refined one.
std::vector<Item> tasks_of(const Record& record, std::string_view subset,
                           const Toolkits& toolkits) {
  const Json& fields = record.fields;
  // Each file numbers its cases from 1.
  const auto id = fmt::format("{}-{}", subset, required_text(fields, "/id"));
  std::vector<Item> tasks{
      {.question = {.id = id,
                    .text = required_text(fields, "/question"),
                    .discipline = discipline_of(text_at(fields, "/metadata/subject"))},
       .gold = {.answer = Json(required_text(fields, "/answer"))},
       .source = "original",
       .place = record.place,
       .tools = declared_tools(fields, toolkits),
       .reference_calls = std::ssize(array_at(fields, "/metadata/tool_expected"))}};
  for (const auto& version : array_at(fields, "/refined_versions")) {
    Item task = tasks.front();
    task.gold.answer = json_at(version, "/final_answer");
    if (object_at(task.gold.answer, "").empty()) {
      throw bad_input("a refined `final_answer` must be an object with keys");
    }
    task.question.id += tasks.size() == 1 ? "-refined" : fmt::format("-refined-{}", tasks.size());
    task.question.text = required_text(version, "/refined_question");
    task.question.answer_shape = dump_json(answer_shape(task.gold.answer));
    task.source = "refined";
    tasks.push_back(std::move(task));
  }
  return tasks;
}

void check_options(const DatasetOptions& options) {
  if (!options.columns.empty() || options.answer_base) {
    throw bad_input(
        "SciAgentBench has a layout of its own, and takes no --column or --answer-base");
  }
  if (!std::ranges::contains(std::array{"", "original", "refined"}, options.split)) {
    throw bad_input("SciAgentBench has the splits original and refined, not \"{}\"", options.split);
  }
  if (!options.subset.empty() && !std::ranges::contains(subsets, options.subset)) {
    throw bad_input("SciAgentBench has the subsets multi and single, not \"{}\"", options.subset);
  }
}

// The checkout that `name` is or is in; empty if there is none.
Path find_checkout(const Path& name) {
  std::error_code absent;
  const Path real = canonical(name, absent);
  if (absent) return {};
  for (const Path& root : {real, real.parent_path(), real.parent_path().parent_path()}) {
    for (const auto* subset : subsets) {
      const Path file = file_of(root, subset);
      const bool is_named = real == root || real == file.parent_path() || real == file;
      if (is_named && exists(file, absent)) return root;
    }
  }
  return {};
}

}  // namespace

std::optional<Dataset> load_sciagentbench(const std::string& name, const DatasetOptions& options,
                                          const std::stop_token& stop) {
  const DatasetFiles files{.root = find_checkout(name)};
  if (files.root.empty()) return std::nullopt;
  check_options(options);
  const Toolkits toolkits(files.root / "toolkits");
  Dataset dataset{.toolkits_hash = toolkits.hash()};
  Problems problems;
  DatasetFigures figures(files, options.figures, problems, stop);
  std::set<std::string> ids;
  for (const auto* subset : subsets) {
    const Path file = file_of(files.root, subset);
    if (!options.subset.empty() && options.subset != subset) continue;
    if (is_regular_file(Path(name)) && canonical(Path(name)) != file) continue;
    const auto take = [&](const Record& record) {
      for (auto& task : tasks_of(record, subset, toolkits)) {
        if (!ids.insert(task.question.id).second) throw bad_input("an earlier case has this id");
        if (!options.split.empty() && options.split != task.source) continue;
        dataset.items.push_back(std::move(task));
        figures.add(dataset.items.size() - 1,
                    as_list(json_at(record.fields, "/metadata/image_path")), file, record.place);
      }
    };
    read_records(file, take, {.stop = stop}, problems);
  }
  figures.finish(dataset.items);
  problems.throw_if_any();
  if (dataset.items.empty()) throw bad_input("{} holds no such tasks", name);
  return dataset;
}

}  // namespace orrery
