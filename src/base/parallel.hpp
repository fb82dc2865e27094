#pragma once

#include <cstddef>
#include <functional>

namespace orrery {

// Calls work(0) to work(count - 1), begun in that order, on at most `threads` threads. After an
// exception no more are begun; the first one is rethrown once the others have returned.
void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work);

}  // namespace orrery
