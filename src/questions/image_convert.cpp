#include "questions/image_convert.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "questions/image.hpp"
#include "questions/image_check.hpp"

namespace orrery {
namespace {

constexpr std::array loaders{"pngload", "jpegload", "webpload", "gifload", "tiffload", "heifload"};

struct Header {
  std::string loader;
  std::string sample_format;  // such as "((VipsBandFormat) VIPS_FORMAT_USHORT)"
  int side = 0;
};

class Conversion {
 public:
  Conversion(std::string_view bytes, std::string_view place)
      : place_(place), is_srgb_(bytes.starts_with("\x89PNG") && !bytes.contains("iCCP")) {
    write_file(source_, bytes);
  }

  std::string run(std::size_t max_bytes) {
    const Header header = read_header();
    if (needs_stretching(header)) {
      vips({"scale", strict(source_), file("stretched.tif")});
      source_ = file("stretched.tif");
    }
    int side = std::min(header.side, max_image_side);
    // Lines and labels stay sharp in a PNG, so JPEG is for photographs and for what is too large.
    if (header.loader != "jpegload" && header.loader != "heifload") {
      if (auto png = as_png(side); png.size() <= max_bytes) return png;
    }
    for (;;) {
      auto jpeg = scaled(side, "out.jpg", "Q=92,background=255");
      if (jpeg.size() <= max_bytes) return jpeg;
      const double excess = static_cast<double>(jpeg.size()) / static_cast<double>(max_bytes);
      side = static_cast<int>(0.95 * side / std::sqrt(excess));
    }
  }

 private:
  std::string file(std::string_view name) const { return folder_.path() / name; }

  static std::string strict(const std::string& file) { return file + "[fail-on=error]"; }

  Command command(std::string_view program, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), bundled_program(program));
    return {arguments, {"VIPS_BLOCK_UNTRUSTED=1", "VIPS_WARNING=0", "TMPDIR=" + file("")}};
  }

  std::string vips(const std::vector<std::string>& arguments) const {
    const Child child(command("vips", arguments));
    if (child.wait({}) == 0) return child.output();
    const auto reason = replace_all(child.output(), source_, "the image");
    throw bad_input("{} is a damaged image or cannot be converted ({})", place_,
                    clip(collapse_space(reason), 200));
  }

  Header read_header() const {
    // The status says nothing: formats without pages have no last field.
    const Child child(
        command("vipsheader", {"-f", "vips-loader", "-f", "format", "-f", "width", "-f", "height",
                               "-f", "bands", "-f", "n-pages", source_}));
    if (child.wait({}) > 1) throw failed("cannot read {}: {}", place_, trim(child.output()));
    const std::string output = child.output();
    const auto lines = split(output, '\n');
    const std::vector<std::string> fields(std::ranges::find_first_of(lines, loaders), lines.end());
    if (fields.size() < 6) {
      throw bad_input("{} is not a readable PNG, JPEG, WebP, GIF, TIFF, HEIC or AVIF image",
                      place_);
    }
    const int width = std::stoi(fields[2]);
    const int height = std::stoi(fields[3]);
    check_extent(width, height, fields[5].empty() ? 1 : std::stoi(fields[5]), place_);
    if (std::stoi(fields[4]) > 4) {
      throw bad_input("{} has {} channels; save those that matter as grey or RGB images", place_,
                      fields[4]);
    }
    return {fields[0], fields[1], std::max(width, height)};
  }

  // Instruments write floats on any scale, and 10 to 14 bits in a 16-bit file. Cut to 8 bits as
  // they stand, those would be black.
  bool needs_stretching(const Header& header) const {
    if (header.sample_format.contains("UCHAR")) return false;
    if (!header.sample_format.contains("USHORT")) return true;
    return std::stod(vips({"max", strict(source_)})) < (1 << 14);
  }

  std::string scaled(int side, std::string_view name, std::string_view options) const {
    std::vector<std::string> arguments{
        "thumbnail",          strict(source_), fmt::format("{}[keep=none,{}]", file(name), options),
        fmt::to_string(side), "--size=down",   "--fail-on=error"};
    if (!is_srgb_) arguments.emplace_back("--output-profile=srgb");  // It triples the time.
    vips(arguments);
    return read_file(file(name), max_image_file_bytes);
  }

  std::string as_png(int side) const {
    auto png = scaled(side, "out.png", "bitdepth=8");
    if (!check_image(png, place_)->needs_conversion) return png;
    vips({"flatten", file("out.png"), file("flat.png[keep=none]"), "--background=255"});
    return read_file(file("flat.png"), max_image_file_bytes);
  }

  TemporaryFolder folder_;
  std::string source_ = file("source");
  std::string_view place_;
  bool is_srgb_;
};

}  // namespace

std::string convert_image(std::string_view bytes, std::size_t max_bytes, std::string_view place) {
  return Conversion(bytes, place).run(max_bytes);
}

}  // namespace orrery
