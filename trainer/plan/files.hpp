#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace orrery::trainer {

using Path = std::filesystem::path;

// A file that cannot be read is bad input; one that cannot be written is a failure.
class File {
 public:
  // `mode` is fopen's.
  File(Path path, const char* mode);

  const Path& path() const { return path_; }
  std::int64_t size() const;
  void read(std::int64_t offset, void* bytes, std::int64_t count) const;
  std::string read(std::int64_t offset, std::int64_t count) const;
  // False at the end of the file.
  bool read_line(std::string& line);
  void write(std::string_view bytes);
  // Puts what was written on the disk, and then in the place of `target`.
  void replace(const Path& target);
  // False if another process holds the lock.
  bool lock();

 private:
  void check_written(bool written) const;

  Path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

// Where a file is written before it replaces `path`.
File draft_of(const Path& path);

std::string read_file(const Path& path);
void write_file(const Path& path, std::string_view bytes);

// zlib's checksum, going on from that of the bytes before.
std::uint32_t crc32(std::string_view bytes, std::uint32_t before = 0);
// Castagnoli's.
std::uint32_t crc32c(std::string_view bytes);

}  // namespace orrery::trainer
