// Usage: drive-dataset DATASET [--column FIELD=COLUMN]... [--split S] [--subset S]
//                      [--answer-base B] [--figures FOLDER] [--first N]
// Prints the dataset as JSON: its hash, its size and its (first) items, with their figures loaded.
#include "questions/dataset.hpp"

#include <ranges>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/names.hpp"

namespace orrery {
namespace {

Json describe(const Item& item) {
  const Question question = item.with_figures();
  JsonArray images;
  for (const auto& image : question.images) images.emplace_back(image->hash);
  return JsonObject{{"id", question.id},
                    {"question", question.text},
                    {"options", JsonArray(question.options.begin(), question.options.end())},
                    {"answer", item.gold.answer},
                    {"discipline", question.discipline},
                    {"unit", question.unit},
                    {"images", images},
                    {"multiple", question.multiple},
                    {"steps", JsonArray(item.gold.steps.begin(), item.gold.steps.end())},
                    {"source", item.source},
                    {"kind", item.gold.kind ? name_of(*item.gold.kind) : ""}};
}

void run(const std::vector<std::string>& arguments) {
  DatasetOptions options;
  std::int64_t first = max_questions;
  for (std::size_t i = 1; i + 1 < arguments.size(); i += 2) {
    const auto& flag = arguments[i];
    const auto& value = arguments[i + 1];
    const auto equals = value.find('=');
    if (flag == "--column") options.columns[value.substr(0, equals)] = value.substr(equals + 1);
    if (flag == "--split") options.split = value;
    if (flag == "--subset") options.subset = value;
    if (flag == "--answer-base") options.answer_base = from_name<AnswerBase>(value);
    if (flag == "--figures") options.figures = value;
    if (flag == "--first") first = std::stoi(value);
  }
  const auto dataset = load_dataset(arguments.at(0), options);
  JsonArray items;
  for (const auto& item : dataset.items | std::views::take(first)) items.push_back(describe(item));
  print_line(Stream::Out,
             dump_json(JsonObject{
                 {"hash", dataset.hash}, {"size", dataset.items.size()}, {"items", items}}));
}

}  // namespace
}  // namespace orrery

int main(int count, char** arguments) try {
  orrery::run({arguments + 1, arguments + count});
} catch (const orrery::Error& error) {
  orrery::notice(error.what());
  return static_cast<int>(error.kind());
}
