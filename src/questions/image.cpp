#include "questions/image.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "questions/image_check.hpp"
#include "questions/image_convert.hpp"

namespace orrery {
namespace {

// Within the limits of every provider, once in base64.
constexpr std::size_t max_image_bytes = 3'750'000;
constexpr std::size_t max_bytes_together = 14'000'000;

// Holds bytes outside memory. The file has no name, so it goes with us however we end.
class SpillFile {
 public:
  struct Extent {
    off_t offset = 0;
    std::size_t size = 0;
  };

  Extent put(std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    const Extent extent{lseek(file_.get(), 0, SEEK_END), bytes.size()};
    write_all(file_.get(), bytes, "a temporary file of figures (TMPDIR names its folder)");
    return extent;
  }

  std::string get(Extent extent) const {
    std::string bytes(extent.size, '\0');
    if (pread(file_.get(), bytes.data(), bytes.size(), extent.offset) != std::ssize(bytes)) {
      throw failed("cannot read a temporary file of figures: {}", system_error_text());
    }
    return bytes;
  }

 private:
  std::mutex mutex_;
  Descriptor file_{
      open((TemporaryFolder().path() / "figures").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)};
};

SpillFile& spill_file() {
  static SpillFile file;
  return file;
}

// What this process knows of the image that some bytes give.
class KnownImage {
 public:
  // `key` stands for the bytes and their limit.
  static KnownImage& find(const std::string& key) {
    static std::mutex mutex;
    static std::unordered_map<std::string, KnownImage> all;
    const std::scoped_lock lock(mutex);
    return all[key];
  }

  // Null unless it is in memory or spilled.
  Image recall() {
    const std::scoped_lock lock(mutex_);
    return held();
  }

  Image make(std::string bytes, const std::string& hash, std::size_t max_bytes,
             std::string_view place) {
    const std::scoped_lock lock(mutex_);
    if (auto image = held()) return image;
    if (!facts_.hash.empty()) return share(std::move(bytes));

    auto checked = check_image(bytes, place);
    if (!checked || checked->needs_conversion || bytes.size() > max_bytes ||
        std::max(checked->width, checked->height) > max_image_side) {
      bytes = convert_image(bytes, max_bytes, place);
      checked = check_image(bytes, place);
      spilled_ = spill_file().put(bytes);
    }
    facts_ = {.media_type = std::string(checked->media_type),
              .hash = spilled_ ? sha256(bytes) : hash,
              .width = checked->width,
              .height = checked->height};
    return share(std::move(bytes));
  }

  void spill(const ImageData& image) {
    const std::scoped_lock lock(mutex_);
    if (!spilled_) spilled_ = spill_file().put(image.bytes);
  }

 private:
  Image held() {
    if (auto image = alive_.lock()) return image;
    return spilled_ ? share(spill_file().get(*spilled_)) : nullptr;
  }

  Image share(std::string bytes) {
    auto image = std::make_shared<ImageData>(facts_);
    image->bytes = std::move(bytes);
    alive_ = image;
    return image;
  }

  std::mutex mutex_;
  ImageData facts_;  // without bytes; empty until they have been checked
  std::weak_ptr<const ImageData> alive_;
  std::optional<SpillFile::Extent> spilled_;
};

// The largest size to which the images can be cut so that they fit together.
std::size_t fair_share(const std::vector<Image>& images) {
  std::vector<std::size_t> sizes(images.size());
  std::ranges::transform(images, sizes.begin(), [](auto& image) { return image->bytes.size(); });
  std::ranges::sort(sizes);
  std::size_t room = max_bytes_together;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::size_t share = room / (sizes.size() - i);
    if (sizes[i] > share) return share;
    room -= sizes[i];
  }
  return max_bytes_together;
}

}  // namespace

Image make_image(std::string bytes, std::string_view place) {
  const auto hash = sha256(bytes);
  return KnownImage::find(hash).make(std::move(bytes), hash, max_image_bytes, place);
}

Image load_image(const Path& path) {
  return make_image(read_file(path, max_image_file_bytes), path.string());
}

std::vector<Image> fit_together(std::vector<Image> images) {
  if (images.size() > max_images) {
    throw bad_input("a question has {} images, over the limit of {}", images.size(), max_images);
  }
  const std::size_t share = fair_share(images);
  for (auto& image : images) {
    if (image->bytes.size() <= share) continue;
    image = KnownImage::find(fmt::format("{} in {}", image->hash, share))
                .make(image->bytes, image->hash, share, "a figure");
  }
  return images;
}

Figure::Figure(const Path& path) : path_(path) {
  auto bytes = read_file(path, max_image_file_bytes);
  hash_ = sha256(bytes);
  KnownImage::find(hash_).make(std::move(bytes), hash_, max_image_bytes, path_);
}

Figure::Figure(std::string bytes, std::string_view place) : hash_(sha256(bytes)) {
  auto& known = KnownImage::find(hash_);
  known.spill(*known.make(std::move(bytes), hash_, max_image_bytes, place));
}

Image Figure::load() const {
  auto& known = KnownImage::find(hash_);
  if (auto image = known.recall()) return image;
  auto bytes = read_file(path_, max_image_file_bytes);
  if (sha256(bytes) != hash_) throw bad_input("{} changed after it was checked", path_);
  return known.make(std::move(bytes), hash_, max_image_bytes, path_);
}

}  // namespace orrery
