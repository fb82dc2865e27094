#include "questions/image_check.hpp"

#include <libexif/exif-data.h>
#include <png.h>
#include <turbojpeg.h>

#include <cstring>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "questions/image.hpp"
#include "questions/png_rows.hpp"

namespace orrery {
namespace {

using namespace std::string_view_literals;

const unsigned char* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

Error damaged(std::string_view place, std::string_view reason) {
  return bad_input("{} is a damaged image ({}); save it again", place, reason);
}

// `bytes` are a JPEG file or an EXIF block.
bool is_turned(std::string_view bytes) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(unsigned_bytes(bytes), bytes.size()), exif_data_unref);
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  return entry && entry->size >= 2 &&
         exif_get_short(entry->data, exif_data_get_byte_order(exif.get())) > 1;
}

// Errors leave libpng as exceptions: its frames hold nothing to release.
class PngCheck {
 public:
  PngCheck(std::string_view bytes, std::string_view place) : file_(bytes), place_(place) {
    png_set_read_fn(png_, this, read);
    // Profiles and comments say nothing about the pixels, and may be slow to unpack.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_read_user_chunk_fn(png_, this, note_chunk);
  }
  PngCheck(const PngCheck&) = delete;
  PngCheck& operator=(const PngCheck&) = delete;
  ~PngCheck() { png_destroy_read_struct(&png_, &info_, nullptr); }

  CheckedImage run() {
    png_read_info(png_, info_);
    const auto width = static_cast<int>(png_get_image_width(png_, info_));
    const auto height = static_cast<int>(png_get_image_height(png_, info_));
    check_extent(width, height, frames_, place_);
    const bool plain = png_get_bit_depth(png_, info_) <= 8 &&
                       (is_plain_at_a_glance(height) || decodes_opaque(height));
    return {"image/png", width, height, !plain || turned_};
  }

 private:
  // Screenshots and plots have an alpha channel that they do not use, so its values decide.
  std::size_t alpha_stride() const {
    const bool has_alpha = png_get_color_type(png_, info_) & PNG_COLOR_MASK_ALPHA;
    return has_alpha ? png_get_channels(png_, info_) : 0;
  }

  bool is_plain_at_a_glance(int height) const {
    return png_get_interlace_type(png_, info_) == PNG_INTERLACE_NONE &&
           !png_get_valid(png_, info_, PNG_INFO_tRNS) &&
           is_plain_png(file_, {height, png_get_rowbytes(png_, info_), alpha_stride()});
  }

  bool decodes_opaque(int height) {
    if (png_get_valid(png_, info_, PNG_INFO_tRNS)) png_set_tRNS_to_alpha(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const std::size_t stride = alpha_stride();
    // An interlaced pass fills only part of a row.
    std::vector<png_byte> row(png_get_rowbytes(png_, info_), 0xFF);
    for (int left = passes * height; left > 0; --left) {
      png_read_row(png_, row.data(), nullptr);
      for (auto at = stride - 1; stride > 0 && at < row.size(); at += stride) {
        if (row[at] != 0xFF) return false;
      }
    }
    png_read_end(png_, info_);
    return true;
  }

  static void read(png_structp png, png_bytep out, std::size_t count) {
    auto& unread = static_cast<PngCheck*>(png_get_io_ptr(png))->unread_;
    if (count > unread.size()) png_error(png, "the file ends too soon");
    std::memcpy(out, unread.data(), count);
    unread.remove_prefix(count);
  }

  static int note_chunk(png_structp png, png_unknown_chunkp chunk) {
    auto& self = *static_cast<PngCheck*>(png_get_user_chunk_ptr(png));
    const std::string_view name = reinterpret_cast<const char*>(chunk->name);
    if (name == "acTL" && chunk->size >= 4) self.frames_ = png_get_uint_32(chunk->data);
    if (name == "eXIf") {
      std::string block("Exif\0\0"sv);
      self.turned_ = is_turned(block.append(chunk->data, chunk->data + chunk->size));
    }
    return 1;
  }

  static void fail(png_structp png, png_const_charp reason) {
    throw damaged(static_cast<PngCheck*>(png_get_error_ptr(png))->place_, reason);
  }

  std::string_view file_;
  std::string_view unread_ = file_;
  std::string_view place_;
  std::int64_t frames_ = 1;
  bool turned_ = false;
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail,
                                            [](png_structp, png_const_charp) {});
  png_infop info_ = png_create_info_struct(png_);
};

CheckedImage check_jpeg(std::string_view bytes, std::string_view place) {
  const std::unique_ptr<void, void (*)(tjhandle)> owner(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  auto* jpeg = owner.get();
  tj3Set(jpeg, TJPARAM_SCANLIMIT, 500);
  // Some cameras' files draw warnings that are no damage.
  const auto is_clean = [&](int status) {
    if (status == 0) return true;
    const std::string_view reason = tj3GetErrorStr(jpeg);
    if (tj3GetErrorCode(jpeg) == TJERR_FATAL || reason.starts_with("Corrupt") ||
        reason.starts_with("Premature")) {
      throw damaged(place, reason);
    }
    return false;
  };
  is_clean(tj3DecompressHeader(jpeg, unsigned_bytes(bytes), bytes.size()));
  CheckedImage image{"image/jpeg", tj3Get(jpeg, TJPARAM_JPEGWIDTH),
                     tj3Get(jpeg, TJPARAM_JPEGHEIGHT), true};
  check_extent(image.width, image.height, 1, place);
  const int colours = tj3Get(jpeg, TJPARAM_COLORSPACE);
  if (colours == TJCS_CMYK || colours == TJCS_YCCK || tj3Get(jpeg, TJPARAM_PRECISION) != 8 ||
      tj3Get(jpeg, TJPARAM_LOSSLESS) || tj3Get(jpeg, TJPARAM_ARITHMETIC)) {
    return image;
  }
  // At an eighth of the size every coefficient is still read, but almost nothing is computed.
  tj3SetScalingFactor(jpeg, {1, 8});
  std::vector<unsigned char> pixels(std::size_t(image.width / 8 + 1) * (image.height / 8 + 1));
  const int status =
      tj3Decompress8(jpeg, unsigned_bytes(bytes), bytes.size(), pixels.data(), 0, TJPF_GRAY);
  image.needs_conversion = !is_clean(status) || is_turned(bytes);
  return image;
}

}  // namespace

void check_extent(std::int64_t width, std::int64_t height, std::int64_t frames,
                  std::string_view place) {
  if (width * height > max_image_pixels) {
    throw bad_input("{} is {} by {} pixels, over the limit of {} megapixels; crop or shrink it",
                    place, width, height, max_image_pixels / 1'000'000);
  }
  if (frames > 1) {
    throw bad_input("{} has {} pages or frames; save each one that matters as its own image", place,
                    frames);
  }
}

std::optional<CheckedImage> check_image(std::string_view bytes, std::string_view place) {
  if (bytes.starts_with("\x89PNG")) return PngCheck(bytes, place).run();
  if (bytes.starts_with("\xFF\xD8\xFF")) return check_jpeg(bytes, place);
  return std::nullopt;
}

}  // namespace orrery
