#include "base/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

// Renaming onto a link or a device would replace it.
Path replaceable(const Path& path) {
  if (!exists(path)) return path;
  if (!is_regular_file(path))
    throw bad_input("cannot write {}: it is not a plain file", path.string());
  return canonical(path);
}

// A draft has a fixed name, so that what a killed writer left is written over. If a live writer has
// locked that one, or there are no locks, `draft` becomes a name of its own.
int open_draft(Path& draft) {
  constexpr int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  const Descriptor file(open(draft.c_str(), flags, 0666));
  const bool is_locked = flock(file.get(), LOCK_EX | LOCK_NB) == 0;
  if (!is_locked && file.get() >= 0 && errno != EWOULDBLOCK) unlink(draft.c_str());
  struct stat held{}, named{};
  const bool is_ours = is_locked && fstat(file.get(), &held) == 0 &&
                       lstat(draft.c_str(), &named) == 0 && held.st_ino == named.st_ino &&
                       held.st_nlink == 1 && held.st_uid == geteuid();
  if (is_ours && ftruncate(file.get(), 0) == 0) return fcntl(file.get(), F_DUPFD_CLOEXEC, 0);
  draft.replace_extension(random_token().substr(0, 8) + ".part");
  return open(draft.c_str(), flags | O_EXCL, 0666);
}

}  // namespace

Descriptor::~Descriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

void allow_many_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::string system_error_text() { return std::generic_category().message(errno); }

std::string read_all(int descriptor, std::string_view place, std::size_t max_bytes) {
  struct stat status{};
  fstat(descriptor, &status);
  std::string bytes;
  std::size_t filled = 0;
  // One byte more than a plain file's size finds its end without growing.
  for (std::size_t known = status.st_size; known <= max_bytes; known = std::max(known, filled)) {
    if (filled == bytes.size()) bytes.resize(std::max(known + 1, 2 * filled));
    const auto count = read(descriptor, bytes.data() + filled, bytes.size() - filled);
    if (count < 0) throw bad_input("cannot read {}: {}", place, system_error_text());
    if (count == 0) {
      bytes.resize(filled);
      return bytes;
    }
    filled += count;
  }
  throw bad_input("{} is over the limit of {} MiB", place, max_bytes >> 20);
}

std::string read_file(const Path& path, std::size_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) throw bad_input("cannot read {}: {}", path.string(), system_error_text());
  return read_all(file.get(), path.string(), max_bytes);
}

std::string read_text(const Path& path, std::size_t max_bytes) {
  return decode_text(read_file(path, max_bytes), path.string());
}

void write_all(int descriptor, std::string_view bytes, std::string_view place) {
  while (!bytes.empty()) {
    const auto count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0) throw failed("cannot write {}: {}", place, system_error_text());
    bytes.remove_prefix(count);
  }
}

FileWriter::FileWriter(const Path& path)
    : path_(replaceable(path)), draft_(path_.string() + ".orrery.part"), file_(open_draft(draft_)) {
  if (file_.get() < 0) throw bad_input("cannot write {}: {}", path_.string(), system_error_text());
}

FileWriter::~FileWriter() { unlink(draft_.c_str()); }

void FileWriter::write(std::string_view bytes) { write_all(file_.get(), bytes, path_.native()); }

void FileWriter::finish() {
  if (fsync(file_.get()) != 0 || rename(draft_.c_str(), path_.c_str()) != 0) {
    throw failed("cannot write {}: {}", path_.string(), system_error_text());
  }
  draft_.clear();  // The name may be another writer's by now.
}

void write_file(const Path& path, std::string_view bytes) {
  FileWriter file(path);
  file.write(bytes);
  file.finish();
}

void make_folder(const Path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) throw bad_input("cannot make the folder {}: {}", folder.string(), error.message());
}

void require_space(const Path& folder, std::uintmax_t bytes, std::string_view variable) {
  // The folder may not exist yet.
  std::error_code error;
  Path existing = folder;
  while (!exists(existing, error) && existing.has_relative_path())
    existing = existing.parent_path();
  const auto available = space(existing, error).available;
  if (available >= bytes) return;
  throw failed(
      "{} is needed in {}, where {} is free; make room, or set {} to a folder on "
      "another disk",
      size_text(bytes), folder.string(), size_text(available), variable);
}

std::string size_text(std::uintmax_t bytes) {
  const double megabytes = static_cast<double>(bytes) / 1e6;
  if (megabytes >= 1000) return fmt::format("{:.1f} GB", megabytes / 1000);
  return fmt::format("{:.{}f} MB", megabytes, megabytes < 10 ? 1 : 0);
}

TemporaryFolder::TemporaryFolder(const Path& parent) {
  std::string name = parent / "orrery-XXXXXX";
  if (!mkdtemp(name.data())) {
    throw failed("cannot make a folder in {}: {}", parent.string(), system_error_text());
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace orrery
