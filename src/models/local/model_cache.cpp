#include "models/local/model_cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cerrno>

#include "base/clock.hpp"
#include "base/console.hpp"
#include "base/environment.hpp"
#include "base/hash.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_record_bytes = std::size_t{1} << 20;
constexpr std::size_t max_label_bytes = 80;

// Null if it is missing or damaged.
Json read_record(const Path& path) {
  std::error_code error;
  if (!is_regular_file(path, error)) return nullptr;
  return parse_json(read_file(path, max_record_bytes)).value_or(nullptr);
}

void wait_for_lock(const Descriptor& lock, const Path& path, const std::stop_token& stop) {
  for (int tries = 1; flock(lock.get(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    if (errno != EWOULDBLOCK) {
      throw failed("cannot lock {}: {}; set XDG_CACHE_HOME to a folder on a local disk",
                   path.string(), system_error_text());
    }
    if (tries == 20) notice("waiting for another process that is preparing the same model");
    sleep_for(Seconds(0.05), stop);
  }
}

}  // namespace

Path cache_entry(std::string_view label, std::string_view key) {
  std::string name(label.substr(0, max_label_bytes));
  std::ranges::replace_if(
      name, [](unsigned char c) { return !std::isalnum(c) && c != '_' && c != '.'; }, '-');
  return absolute(cache_folder()) / "models" / fmt::format("{}-{:.16}", name, sha256(key));
}

Json remembered(const Path& entry, const std::function<bool(const Json&)>& is_current,
                const std::function<Json()>& make, const std::stop_token& stop) {
  const Path record_path = entry.string() + ".json";
  if (Json record = read_record(record_path); is_current(record)) return record;

  std::error_code error;
  create_directories(entry.parent_path(), error);
  const Path lock_path = entry.string() + ".lock";
  const Descriptor lock(open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock.get() < 0) {
    throw failed("cannot write in {}: {}; set XDG_CACHE_HOME to a folder that you can write in",
                 entry.parent_path().string(), error ? error.message() : system_error_text());
  }
  wait_for_lock(lock, lock_path, stop);
  if (Json record = read_record(record_path); is_current(record)) return record;

  // A kill during `make` must not leave the old record beside new files.
  remove(record_path, error);
  Json record = make();
  write_file(record_path, dump_json(record));
  return record;
}

std::string stamp_of(const std::vector<Path>& files) {
  Sha256 hash;
  for (const auto& path : files) {
    struct stat status{};
    stat(path.c_str(), &status);
    // A copy may keep the time of modification, but nothing can set the time of change.
    hash.add(fmt::format("{} {}.{} {}.{}\n", status.st_size, status.st_mtim.tv_sec,
                         status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
  }
  return hash.finish();
}

}  // namespace orrery
