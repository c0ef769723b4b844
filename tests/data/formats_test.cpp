// The image formats besides JPEG and PNG. tests/driver/pillow_test.cpp compares many more files.

#include <tiffio.h>
#include <webp/encode.h>

#include "testing/environment.h"
#include "testing/images.h"

namespace quantc::testing {
namespace {

using namespace std::string_literals;

std::string little_endian(std::initializer_list<uint32_t> words) {
  return {reinterpret_cast<const char*>(words.begin()), 4 * words.size()};
}

void expect_cuts_refused(const std::string& whole, size_t spare_bytes = 0) {
  for (size_t size = 0; size + spare_bytes < whole.size(); ++size)
    expect_error(ErrorKind::kInput, {}, [&] { data::decode_image(whole.substr(0, size)); });
}

TEST(ImageFormats, PpmIsScaledToItsLargestValue) {
  EXPECT_THAT(data::decode_image("P6 1 1 255\n\n\x20\xff").pixels, ElementsAre(10, 32, 255));
  EXPECT_THAT(data::decode_image("P2\n# a note\n3 1\n15\n0 1\n15").pixels, ElementsAre(0, 17, 255));
  EXPECT_THAT(data::decode_image("P5 2 1 1023 \x03\xff\x02\x00"s).pixels, ElementsAre(255, 128));
  EXPECT_THAT(data::decode_image("P4 2 2 \x80\x40").pixels, ElementsAre(0, 255, 255, 0));
  expect_cuts_refused("P6 2 1 255\nabcdef");
}

TEST(ImageFormats, SixteenBitBmpIsWidenedAsPillowDoes) {
  const std::string bmp = "BM" + little_endian({58, 0, 54, 40, 2, 1, 16 << 16 | 1, 0, 4, 0, 0, 0, 0,
                                                (4 << 10 | 31 << 5 | 13) << 16 | 7});
  EXPECT_THAT(data::decode_image(bmp).pixels, ElementsAre(0, 0, 57, 32, 255, 106));
  expect_cuts_refused(bmp);
}

TEST(ImageFormats, ATransparentGifPixelKeepsItsColour) {
  const std::string gif =
      "GIF89a\1\0\1\0\x80\0\0\x0a\x14\x1e\0\0\0!\xf9\4\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2\x44\1\0;"s;
  EXPECT_THAT(data::decode_image(gif).pixels, ElementsAre(10, 20, 30));
  expect_cuts_refused(gif, 1);
}

TEST(ImageFormats, LosslessWebpIsExact) {
  const data::Image image = patterned_image(5, 7, 3);
  uint8_t* encoded = nullptr;
  const size_t size = WebPEncodeLosslessRGB(image.pixels.data(), 7, 5, 21, &encoded);
  const std::string webp(encoded, encoded + size);
  WebPFree(encoded);
  EXPECT_EQ(data::decode_image(webp).pixels, image.pixels);
  expect_cuts_refused(webp);
}

using TiffImages = InFolder;

TEST_F(TiffImages, TilesOfDeepPlanesAreJoinedAndTurned) {
  TIFF* tiff = TIFFOpen(at("a.tif").c_str(), "wb");
  for (const auto& [tag, value] : {std::pair{TIFFTAG_IMAGEWIDTH, 20},
                                   {TIFFTAG_IMAGELENGTH, 3},
                                   {TIFFTAG_TILEWIDTH, 16},
                                   {TIFFTAG_TILELENGTH, 16},
                                   {TIFFTAG_BITSPERSAMPLE, 16},
                                   {TIFFTAG_SAMPLESPERPIXEL, 3},
                                   {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB},
                                   {TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE},
                                   {TIFFTAG_ORIENTATION, ORIENTATION_RIGHTTOP}})
    TIFFSetField(tiff, tag, value);
  for (int tile = 0; tile < 6; ++tile) {
    std::vector<uint16_t> samples(256, static_cast<uint16_t>(tile * 257));
    TIFFWriteTile(tiff, samples.data(), tile % 2 * 16, 0, 0, tile / 2);
  }
  TIFFClose(tiff);
  const data::Image image = read_image(at("a.tif"));
  ASSERT_EQ(image.height, 20);
  EXPECT_THAT(std::vector(image.row(15), image.row(15) + 3), ElementsAre(0, 2, 4));
  EXPECT_THAT(std::vector(image.row(16), image.row(16) + 3), ElementsAre(1, 3, 5));
}

TEST(ImageFormats, OthersAreNamedWithWhatToDo) {
  for (const auto& [bytes, advice] :
       {std::pair{"\0\0\0\x18"s + "ftypheic\0\0\0\0mif1"s, "heif-convert"},
        {"\0\0\0\x18"s + "ftypavif\0\0\0\0mif1"s, "avifdec"},
        {"version https://git-lfs.github.com/spec/v1"s, "git lfs pull"},
        {"P6 99999 99999 255 "s, "outside the limits"}})
    expect_error(ErrorKind::kInput, {advice}, [&, &file = bytes] { data::decode_image(file); });
}

}  // namespace
}  // namespace quantc::testing
