#include "store/store.hpp"

#include <sys/stat.h>

#include "base/embedded.hpp"
#include "base/error.hpp"

namespace orrery {
namespace {

// data/store-N.sql takes a store from version N - 1 to version N.
constexpr std::int64_t store_version = 1;
constexpr std::int64_t application_id = 0x4F525259;  // "ORRY"
constexpr std::uintmax_t least_room = 16 << 20;

Path made(const Path& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error)) chmod(folder.c_str(), S_IRWXU);
  if (error) throw failed("cannot make the store {}: {}", folder.string(), error.message());
  return folder;
}

void upgrade(Database& database, const Path& folder) {
  const auto version = database.integer("PRAGMA user_version");
  if (database.integer("PRAGMA application_id") != application_id &&
      database.integer("SELECT count(*) FROM sqlite_schema") > 0) {
    throw bad_input("{} holds a database that is not Orrery's store", folder.string());
  }
  if (version > store_version) {
    throw bad_input("the store {} has version {}, and this Orrery reads up to {}; upgrade Orrery",
                    folder.string(), version, store_version);
  }
  if (version == store_version) return;
  // An empty store has nothing to lose, and waiting for the disk would delay the first request.
  if (version == 0) database.execute_script("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL");
  database.transact([&] {
    for (auto next = version + 1; next <= store_version; ++next) {
      const auto script = embedded_files().at(fmt::format("data/store-{}.sql", next));
      database.execute_script(std::string(script));
    }
    database.execute_script(fmt::format("PRAGMA user_version = {}; PRAGMA application_id = {}",
                                        store_version, application_id));
  });
}

}  // namespace

Store::Store(const Path& folder)
    : folder_(made(folder)), claims_(folder / "claims"), database_(folder / "orrery.sqlite") {
  const auto alone = claims_.claim("0", {});
  upgrade(database_, folder);
  database_.execute_script("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000");
}

void Store::read(const Work& work) {
  const std::scoped_lock lock(database_mutex_);
  work(database_);
}

// The first to join a batch commits it. Others join while it waits for the connection.
void Store::write(const Work& work) {
  std::unique_lock lock(batch_mutex_);
  const bool leads = !gathering_;
  if (leads) gathering_ = std::make_shared<Batch>();
  const auto batch = gathering_;
  batch->writes.push_back(&work);
  if (leads) {
    lock.unlock();
    const std::scoped_lock connection(database_mutex_);
    lock.lock();
    gathering_.reset();
    lock.unlock();
    try {
      database_.transact([&] {
        for (const Work* write : batch->writes) (*write)(database_);
      });
    } catch (...) {
      batch->error = std::current_exception();
    }
    lock.lock();
    batch->done = true;
    batch->finished.notify_all();
  }
  batch->finished.wait(lock, [&] { return batch->done; });
  if (batch->error) std::rethrow_exception(batch->error);
}

void Store::require_room() const {
  if (std::filesystem::space(folder_).available >= least_room) return;
  throw failed(
      "the disk that holds the store {} is full (under 16 MiB free), so replies could not be kept; "
      "free some space or name another folder with --store",
      folder_.string());
}

}  // namespace orrery
