#include "cli/dataset_flags.hpp"

#include "base/error.hpp"

namespace orrery {

void DatasetFlags::add_to(const CommandLine& command) {
  command.add("DATASET", name,
              "A file (JSON Lines, JSON, CSV, TSV, Parquet), a folder, or a dataset's id on the "
              "Hugging Face hub");
  const auto data = command.group("DATA");
  data.add("--limit N", limit, 1, max_questions,
           limit_samples ? "Only N questions, drawn by --seed; raise it to go on"
                         : "Only the first N questions; raise it to go on");
  data.add("--split NAME", options.split,
           fmt::format("Such as train, test or paper-test (default for a folder: {})",
                       options.usual_split));
  data.add("--subset NAME", options.subset, "One subfolder of a folder or hub dataset");
  data.add("--column FIELD=COLUMN", columns, "Where a field is, as in question=prompt; repeat it");
  data.add_choice("--answer-base BASE", options.answer_base,
                  "What a numeric answer to options counts from, or that it is an option's text");
  data.add("--figures DIR", figures, "Another folder in which to look for figures");
  data.add("--no-figures", no_figures, "Leave the figures out, for a text-only baseline");
}

void refuse_replacing(const std::string& dataset, const Path& out) {
  if (std::error_code absent; is_regular_file(out, absent) && equivalent(out, dataset, absent)) {
    throw bad_input("--out {} would replace the dataset", out.string());
  }
}

void DatasetFlags::check_output(const Path& out) const {
  refuse_replacing(name, out);
  const FileWriter trial(out);
}

Dataset DatasetFlags::load(const std::stop_token& stop) const {
  DatasetOptions all = options;
  all.figures = figures;
  for (const auto& column : columns) {
    const auto equals = column.find('=');
    if (equals == std::string::npos)
      throw bad_input("--column takes FIELD=COLUMN, not \"{}\"", column);
    all.columns[column.substr(0, equals)] = column.substr(equals + 1);
  }
  Dataset dataset = load_dataset(name, all, stop);
  if (no_figures) {
    for (auto& item : dataset.items) item.figures.clear();
  }
  return dataset;
}

}  // namespace orrery
