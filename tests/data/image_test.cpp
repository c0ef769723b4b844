#include <png.h>

#include "data/image/resize.h"
#include "support/choice.h"
#include "support/hash.h"
#include "testing/environment.h"
#include "testing/images.h"

namespace quantc::testing {
namespace {

using Images = InFolder;

TEST_F(Images, PngIsExactWhateverItsNameAndLosesItsAlpha) {
  const data::Image rgb = patterned_image(5, 7, 3);
  EXPECT_EQ(read_image(put("a.jpg", encode_png(rgb))).pixels, rgb.pixels);
  data::Image rgba(1, 2, 4);
  rgba.pixels = {1, 2, 3, 0, 4, 5, 6, 128};
  EXPECT_THAT(read_image(put("b.png", encode_png(rgba))).pixels, ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(Images, ExifOrientationsTurnThePicture) {
  data::Image stored(2, 3, 1);
  stored.pixels = {0, 40, 80, 120, 160, 200};
  const std::vector<std::vector<int>> upright{
      {0, 1, 2, 3, 4, 5}, {2, 1, 0, 5, 4, 3}, {5, 4, 3, 2, 1, 0}, {3, 4, 5, 0, 1, 2},
      {0, 3, 1, 4, 2, 5}, {3, 0, 4, 1, 5, 2}, {5, 2, 4, 1, 3, 0}, {2, 5, 1, 4, 0, 3}};
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const data::Image image = read_image(put("a.jpg", encode_jpeg(stored, orientation)));
    EXPECT_EQ(image.width, orientation < 5 ? 3 : 2);
    std::vector<int> order;
    for (const int pixel : image.pixels) order.push_back((pixel + 20) / 40);
    EXPECT_EQ(order, upright[orientation - 1]) << "orientation " << orientation;
  }
}

TEST_F(Images, DamagedFilesAreRefusedByName) {
  const data::Image image = patterned_image(64, 64, 3);
  for (const std::string& whole : {encode_png(image), encode_jpeg(image)}) {
    for (const size_t size : {size_t{0}, size_t{5}, size_t{40}, whole.size() / 2}) {
      expect_error(ErrorKind::kInput, {"cut.jpg"},
                   [&] { read_image(put("cut.jpg", whole.substr(0, size))); });
    }
  }
}

TEST(Resize, GivesPillowsBytes) {
  // Fingerprints of Image.resize() in Pillow 12.3, of patterned_image(37, 53, 3).
  struct Case {
    const char* filter;
    int height;
    int width;
    const char* fingerprint;
  };
  const data::Image image = patterned_image(37, 53, 3);
  for (const Case& c : std::vector<Case>{
           {"nearest", 11, 20, "e264037e04db"},
           {"nearest", 74, 61, "03ea776b6e6d"},
           {"box", 11, 20, "1b875295cba5"},
           {"box", 74, 61, "03ea776b6e6d"},
           {"bilinear", 11, 20, "b7a1edb7a651"},
           {"bilinear", 74, 61, "3e688d51229f"},
           {"bicubic", 11, 20, "a006c7415158"},
           {"bicubic", 74, 61, "11f20a5ab916"},
           {"lanczos", 11, 20, "7b760e6a86fb"},
           {"lanczos", 74, 61, "6a3ef4750bae"},
       }) {
    const auto filters = data::resize_filters();
    const data::Image resized = data::resize(image, {c.height, 0, c.height}, {c.width, 0, c.width},
                                             choose(filters, "", c.filter));
    EXPECT_EQ(Fingerprint()
                  .add(std::string(resized.pixels.begin(), resized.pixels.end()))
                  .hex()
                  .substr(0, 12),
              c.fingerprint)
        << c.filter << " " << c.height;
  }
}

TEST(Resize, AWindowIsPartOfTheWhole) {
  const data::Image image = patterned_image(37, 53, 1);
  for (const data::Filter& filter : data::resize_filters()) {
    const data::Image whole = data::resize(image, {20, 0, 20}, {70, 0, 70}, filter);
    const data::Image part = data::resize(image, {20, 6, 5}, {70, 31, 9}, filter);
    for (int y = 0; y < 5; ++y)
      EXPECT_TRUE(std::equal(part.row(y), part.row(y) + 9, whole.row(6 + y) + 31)) << filter.name;
  }
}

}  // namespace
}  // namespace quantc::testing
