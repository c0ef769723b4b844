// Deep images, alpha, run-length BMP, and lists and class names with more in them.

#include <png.h>
#include <tiffio.h>

#include "data/class_names.h"
#include "data/preprocess/preprocess.h"
#include "testing/environment.h"
#include "testing/images.h"

namespace quantc::testing {
namespace {

using namespace std::string_literals;

class SampleForms : public InFolder {
 protected:
  std::vector<float> fed(const std::string& file, const PreprocessOptions& options,
                         const Shape& shape) const {
    return data::resolve_preprocess(options, "", {DType::kF32, shape})
        .apply(data::Sample{at(file), {}}.picture(), DType::kF32)
        .as_vector<float>();
  }

  static PreprocessOptions preset(const std::string& name, const std::string& depth = "") {
    PreprocessOptions options;
    options.preset = name;
    options.depth = depth;
    return options;
  }

  void put_png(png_uint_32 format, png_uint_32 width, const void* pixels) const {
    png_image header{};
    header.version = PNG_IMAGE_VERSION;
    header.width = width;
    header.height = 1;
    header.format = format;
    ASSERT_NE(png_image_write_to_file(&header, at("a.png").c_str(), 0, pixels, 0, nullptr), 0);
  }
};

TEST_F(SampleForms, DeepImagesKeepTheirPrecision) {
  const std::array<uint16_t, 2> millimetres{1001, 1004};
  put_png(PNG_FORMAT_LINEAR_Y, 2, millimetres.data());
  EXPECT_THAT(fed("a.png", preset("raw"), {1, 1, 1, 2}), ElementsAre(1001, 1004));
  EXPECT_THAT(fed("a.png", preset("raw"), {1, 1, 1, 1}), ElementsAre(1002.5));
  EXPECT_FLOAT_EQ(fed("a.png", preset("unit"), {1, 1, 1, 2})[0], 1001.0F / 65535);
  EXPECT_FLOAT_EQ(fed("a.png", preset("raw", "scaled"), {1, 3, 1, 2})[5], 1004.0F / 257);

  TIFF* tiff = TIFFOpen(at("a.tif").c_str(), "w");
  for (const auto& [tag, value] : {std::pair{TIFFTAG_IMAGEWIDTH, 2},
                                   {TIFFTAG_IMAGELENGTH, 1},
                                   {TIFFTAG_BITSPERSAMPLE, 32},
                                   {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP},
                                   {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK}})
    TIFFSetField(tiff, tag, value);
  std::array<float, 2> levels{0.123456F, -7};
  TIFFWriteScanline(tiff, levels.data(), 0, 0);
  TIFFClose(tiff);
  EXPECT_THAT(fed("a.tif", preset("raw"), {1, 1, 1, 2}), ElementsAre(0.123456F, -7));
  EXPECT_FLOAT_EQ(fed("a.tif", preset("unit"), {1, 1, 1, 2})[0], 0.123456F);
}

TEST_F(SampleForms, AModelOfFourChannelsGetsAlpha) {
  const std::array<uint8_t, 4> pixel{10, 20, 30, 40};
  put_png(PNG_FORMAT_RGBA, 1, pixel.data());
  PreprocessOptions options = preset("raw");
  options.layout = "nchw";
  EXPECT_THAT(fed("a.png", options, {1, 4, 1, 1}), ElementsAre(10, 20, 30, 40));
  EXPECT_THAT(fed("a.png", options, {1, 3, 1, 1}), ElementsAre(10, 20, 30));
  options.channel_order = "bgr";
  options.mean = {1, 2, 3, 4};
  EXPECT_THAT(fed("a.png", options, {1, 4, 1, 1}), ElementsAre(29, 18, 7, 36));
  put_png(PNG_FORMAT_RGB, 1, pixel.data());
  EXPECT_EQ(fed("a.png", options, {1, 4, 1, 1})[3], 251);
  expect_error(ErrorKind::kUsage, {"--mean", "4 channels"}, [&] {
    fed("a.png", preset("imagenet"), {1, 4, 8, 8});
  });
}

TEST_F(SampleForms, RunLengthBmpHasRunsLiteralsAndMoves) {
  const auto greys = [](uint32_t compression, const std::string& runs) {
    const uint32_t bits = compression == 1 ? 8 : 4;
    const std::array<uint32_t, 16> words{0, 0, 66, 40, 4, 2,        1 | bits << 16, compression,
                                         0, 0, 0,  3,  0, 0x050505, 0x101010,       0x202020};
    const std::string header(reinterpret_cast<const char*>(words.data()), sizeof words);
    return data::with_channels(data::decode_image("BM" + header + runs), 1).pixels;
  };
  const auto expected = ElementsAre(5, 5, 32, 32, 16, 32, 16, 32);
  EXPECT_THAT(greys(1, "\0\3\1\2\1\0\1\2\0\0\0\2\2\0\2\2\0\1"s), expected);
  EXPECT_THAT(greys(2, "\4\x12\0\0\0\4\0\x22\0\1"s), expected);
  expect_error(ErrorKind::kInput, {"cut short"}, [&] { greys(1, "\4\1"); });
}

TEST_F(SampleForms, ListsMayHaveFurtherColumns) {
  put("a b.png", "");
  put("c.png", "");
  for (const char* text :
       {"a b.png 3 0.98 train\nc.png 4 0.5 val\n", "a b.png,3,cat\nc.png,4,dog\n",
        "My set\nid;File;width;Label\n;;px;\n7;a b.png;640;3\n8;c.png;480;4\n",
        "path,class_name,class_id\n\"a b.png\",\"cat, tabby\",3\nc.png,dog,4\n",
        "a b.png\tc.png\t3\nc.png\ta b.png\t4\n"}) {
    const std::vector<data::Sample> samples = data::Dataset::open(put("list.txt", text)).samples;
    ASSERT_EQ(samples.size(), 2) << text;
    EXPECT_EQ(samples[0].path, at("a b.png")) << text;
    EXPECT_EQ(samples[0].label, 3) << text;
    EXPECT_EQ(samples[1].label, 4) << text;
  }
  for (const char* text :
       {"path,width,height\nc.png,640,480\n", "c.png a b.png 721.5\nc.png c.png 700\n"})
    EXPECT_FALSE(data::Dataset::open(put("list.txt", text)).is_labelled()) << text;
  expect_error(ErrorKind::kInput, {"line 2", "several"},
               [&] { data::Dataset::open(put("list.txt", "path,label,target\nc.png,1,2\n")); });
}

TEST_F(SampleForms, ClassNamesMayHaveComments) {
  const auto names = [&](const std::string& text, size_t classes) {
    return data::ClassNames(put("names.txt", text)).for_classes(classes);
  };
  for (const char* text :
       {"# my classes\ncat\ndog\n", "#classes\n0 cat\n#\n1 dog\n", "# a list\n['cat', 'dog']"})
    EXPECT_THAT(names(text, 2), ElementsAre("cat", "dog")) << text;
  EXPECT_THAT(names("!\n#\n$\n", 3), ElementsAre("!", "#", "$"));
  expect_error(ErrorKind::kInput, {"2 names"}, [&] { names("# my classes\ncat\ndog\n", 3); });
}

}  // namespace
}  // namespace quantc::testing
