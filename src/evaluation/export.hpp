#pragma once

#include <array>

#include "base/files.hpp"
#include "store/episodes.hpp"
#include "store/runs.hpp"

namespace orrery {

inline constexpr int export_version = 1;

enum class ExportFormat {
  JsonLines,  // an episode a line, whole
  Csv,        // an episode a row, without its steps
  Markdown,   // the report
  Html,       // the viewer, with the run inside it: see server/viewer_export.hpp
  Recorded,   // a folder for --recorded: the questions, and each expert's reply to each
  Swift,      // a search's samples, for ms-swift
  Trl,        // the same for TRL
  Trees,      // a search's trees, one a line
};
constexpr auto names(ExportFormat) {
  return std::array{"jsonl", "csv", "markdown", "html", "recorded", "swift", "trl", "trees"};
}
constexpr bool is_for_search(ExportFormat format) { return format >= ExportFormat::Swift; }

// With no `out`, to standard output. A file is replaced; a recorded folder must be new or empty.
void export_run(Store& store, const Run& run, ExportFormat format, const Path& out);

// A row with its question, gold, grading and steps.
Json episode_json(Store& store, const Run& run, const EpisodeRow& row);

}  // namespace orrery
