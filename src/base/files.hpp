#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace orrery {

using Path = std::filesystem::path;

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int descriptor = -1) : descriptor_(descriptor) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();
  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

// Raises the limit on open files, usually 1024, as far as this user may.
void allow_many_open_files();

// What errno says.
std::string system_error_text();

// A file that cannot be read or is over `max_bytes` is bad input. Pipes work too.
std::string read_file(const Path& path, std::size_t max_bytes);
std::string read_all(int descriptor, std::string_view place, std::size_t max_bytes);

// read_file, then decode_text.
std::string read_text(const Path& path, std::size_t max_bytes = std::size_t{16} << 20);

void write_all(int descriptor, std::string_view bytes, std::string_view place);

// Replaces a file whole, at finish(), or not at all.
class FileWriter {
 public:
  explicit FileWriter(const Path& path);
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter();

  void write(std::string_view bytes);
  void finish();

 private:
  Path path_;
  Path draft_;
  Descriptor file_;
};

void write_file(const Path& path, std::string_view bytes);

// With its parents, unless it is there. Bad input if it cannot be made.
void make_folder(const Path& folder);

// Throws if the disk of `folder` has no room for `bytes`. The environment `variable` moves it.
void require_space(const Path& folder, std::uintmax_t bytes, std::string_view variable);

// "269 MB", "1.1 GB".
std::string size_text(std::uintmax_t bytes);

// A new folder that only this user can enter, removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const Path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();
  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace orrery
