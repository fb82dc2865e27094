#include "questions/image.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/parallel.hpp"

namespace orrery {
namespace {

using namespace std::string_view_literals;

// One grey pixel, as an opaque PNG and as a GIF, which needs converting.
constexpr auto png =
    "\211PNG\15\12\32\12\0\0\0\15IHDR\0\0\0\1\0\0\0\1\10\0\0\0\0\72\176\233U\0\0\0\12IDAT\170\234\143\150\0\0\0\202\0\201\167\315\162\266\0\0\0\0IEND\256B\140\202"sv;
constexpr auto gif =
    "GIF\70\67\141\1\0\1\0\201\0\0\200\200\200\0\0\0\0\0\0\0\0\0\54\0\0\0\0\1\0\1\0\0\10\4\0\1\4\4\0\73"sv;

TEST(Image, EqualBytesShareOneCopyAcrossThreads) {
  for (const auto bytes : {png, gif}) {
    std::vector<Image> images(8);
    parallel_for(8, 8, [&](std::size_t i) { images[i] = make_image(std::string(bytes), "pixel"); });
    EXPECT_EQ(images[0].use_count(), 8);
  }
}

TEST(Figure, HoldsNoImageUntilItIsLoaded) {
  const Figure figure(std::string(png), "pixel");
  const std::weak_ptr<const ImageData> released = figure.load();
  EXPECT_TRUE(released.expired());
  EXPECT_EQ(figure.load()->bytes, png);
}

TEST(Figure, NoticesThatItsFileHasChanged) {
  const TemporaryFolder folder;
  const Path path = folder.path() / "pixel.png";
  const auto bytes = std::string(png) + "only in this test";
  write_file(path, bytes);
  const Figure figure(path);
  EXPECT_EQ(figure.load()->bytes, bytes);
  write_file(path, gif);
  EXPECT_THROW(figure.load(), Error);
}

}  // namespace
}  // namespace orrery
