#pragma once

#include "base/files.hpp"
#include "store/runs.hpp"

namespace orrery::server {

// The viewer and one run as a single HTML file, which makes no request. Its report covers the whole
// run, and its episodes end once they fill 64 MiB. With no `out`, to standard output.
void export_page(Store& store, const Run& run, const Path& out);

}  // namespace orrery::server
