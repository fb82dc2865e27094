#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "store/claims.hpp"
#include "store/database.hpp"

namespace orrery {

// A folder with one SQLite file, which threads and processes share. What write() has returned from
// survives kill -9. The tables are reached through calls.hpp, runs.hpp and episodes.hpp.
class Store {
 public:
  using Work = std::function<void(Database&)>;

  // Creates or upgrades it. One from a later release is refused untouched.
  explicit Store(const Path& folder);

  void read(const Work& work);
  // Writes that wait together are committed together, and fail together.
  void write(const Work& work);

  // Throws unless the disk has room for the replies that are about to be paid for.
  void require_room() const;
  Claims& claims() { return claims_; }

 private:
  struct Batch {
    std::vector<const Work*> writes;
    bool done = false;
    std::exception_ptr error;
    std::condition_variable finished;
  };

  Path folder_;
  Claims claims_;
  std::mutex database_mutex_;
  Database database_;
  std::mutex batch_mutex_;
  std::shared_ptr<Batch> gathering_;
};

}  // namespace orrery
