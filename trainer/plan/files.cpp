#include "plan/files.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "plan/error.hpp"

namespace orrery::trainer {
namespace {

template <std::uint32_t polynomial>
std::uint32_t crc(std::string_view bytes, std::uint32_t before) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < remainders.size(); ++byte) {
      auto& value = remainders[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) value = (value >> 1) ^ (polynomial * (value & 1));
    }
    return remainders;
  }();
  auto value = ~before;
  for (const unsigned char byte : bytes) value = table[(value ^ byte) & 0xff] ^ (value >> 8);
  return ~value;
}

Refusal unreadable(const Path& path) {
  return refuse("cannot read {}: {}", path.string(), std::strerror(errno));
}

}  // namespace

File::File(Path path, const char* mode)
    : path_(std::move(path)), stream_(std::fopen(path_.c_str(), mode), std::fclose) {
  if (*mode != 'r') {
    check_written(stream_ != nullptr);
  } else if (!stream_) {
    throw unreadable(path_);
  } else if (!is_regular_file(path_)) {
    throw refuse("{} is not a file", path_.string());
  }
}

std::int64_t File::size() const { return static_cast<std::int64_t>(file_size(path_)); }

void File::read(std::int64_t offset, void* bytes, std::int64_t count) const {
  for (std::int64_t done = 0; done < count;) {
    const auto got =
        pread(fileno(stream_.get()), static_cast<char*>(bytes) + done, count - done, offset + done);
    if (got < 0) throw unreadable(path_);
    if (got == 0) throw refuse("{} is damaged: it ends too soon", path_.string());
    done += got;
  }
}

std::string File::read(std::int64_t offset, std::int64_t count) const {
  std::string bytes(count, '\0');
  read(offset, bytes.data(), count);
  return bytes;
}

bool File::read_line(std::string& line) {
  line.clear();
  for (int byte = 0; byte != '\n' && (byte = getc_unlocked(stream_.get())) != EOF;) {
    line += static_cast<char>(byte);
  }
  if (std::ferror(stream_.get())) throw unreadable(path_);
  return !line.empty();
}

void File::write(std::string_view bytes) {
  check_written(std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) == bytes.size() &&
                std::fflush(stream_.get()) == 0);
}

void File::replace(const Path& target) {
  check_written(fsync(fileno(stream_.get())) == 0);
  std::filesystem::rename(path_, target);
}

bool File::lock() {
  // Some network file systems have no locks, which is no reason not to train.
  return flock(fileno(stream_.get()), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void File::check_written(bool written) const {
  if (written) return;
  throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
}

File draft_of(const Path& path) { return {path.string() + ".part", "w"}; }

std::string read_file(const Path& path) {
  const File file(path, "r");
  return file.read(0, file.size());
}

void write_file(const Path& path, std::string_view bytes) {
  auto draft = draft_of(path);
  draft.write(bytes);
  draft.replace(path);
}

std::uint32_t crc32(std::string_view bytes, std::uint32_t before) {
  return crc<0xedb88320>(bytes, before);
}

std::uint32_t crc32c(std::string_view bytes) { return crc<0x82f63b78>(bytes, 0); }

}  // namespace orrery::trainer
