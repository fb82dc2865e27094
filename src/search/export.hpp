#pragma once

#include "evaluation/export.hpp"
#include "questions/dataset.hpp"

namespace orrery {

// The finished trees of a search, as JSON lines: its samples (JsonLines, Swift, Trl) or its Trees.
// With no `out`, to standard output. For Swift and Trl, figures go into a folder beside `out`.
void export_search(Store& store, const Run& run, ExportFormat format, const Path& out,
                   std::size_t questions = max_questions);

}  // namespace orrery
