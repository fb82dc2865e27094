#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "questions/gold.hpp"
#include "questions/question.hpp"

namespace orrery {

inline constexpr std::size_t max_questions = 1'000'000;

// A Python function that a task comes with.
struct DeclaredTool {
  Path file;
  std::string name;
  std::string description;
  JsonObject parameters;  // a schema for each name
};

struct Item {
  Question question;  // without its images
  Gold gold;
  std::string source;  // the benchmark that it comes from; may be empty
  std::string place;   // "test.jsonl, line 12"
  std::vector<Figure> figures;
  std::vector<DeclaredTool> tools;
  std::int64_t reference_calls = 0;  // to tools, in the reference solution; 0 if there is none

  // Thread-safe.
  Question with_figures() const;
};

// What a number in the answer column of a question with options means.
enum class AnswerBase { Zero, One, Text };
constexpr auto names(AnswerBase) { return std::array{"0", "1", "text"}; }

// Messages name these by their flags.
struct DatasetOptions {
  // --column FIELD=COLUMN. Options and images may take several columns, with commas between.
  std::map<std::string, std::string> columns;
  // --split: of a folder, of a `split` column, or of a layout ("paper", "paper-train",
  // "paper-test"). By default a folder gives its usual split, or its only one.
  std::string split;
  std::string usual_split = "test";
  std::string subset;                     // --subset: one subfolder of a folder or hub dataset
  std::optional<AnswerBase> answer_base;  // --answer-base
  Path figures;                           // --figures: a folder of figures beside the dataset's own
};

struct Dataset {
  std::vector<Item> items;  // in the file's order, at least one, with unique ids
  // Of the items and their figures: the same in any file format and in any order of rows.
  std::string hash;
  std::string toolkits_hash;  // of the code behind the items' tools, if they come with any
};

// `name` is a file, a folder, or a dataset id on the Hugging Face hub. All of it is checked,
// figures included, and the problems are thrown together. Choices made for the user go to notice().
Dataset load_dataset(const std::string& name, const DatasetOptions& options = {},
                     const std::stop_token& stop = {});

}  // namespace orrery
