#include "testing/squares.h"

namespace quantc::testing {
namespace {

class Segmenter : public Squares {
 protected:
  /// The image has a red and a green square. The mask has the green one twice as wide.
  void SetUp() override {
    put("photos/a.png", encode_png(picture_of({{0, 0, 0}, {64, 32, 1}})));
    put_mask({0, 1, 2, 255});
  }

  /// The values of the background, red, green, and an ignored square.
  void put_mask(const std::array<uint8_t, 4>& values) const {
    data::Image mask(64, 128, 1);
    constexpr std::array<size_t, 8> kBlocks{1, 0, 0, 3, 0, 0, 2, 2};
    for (size_t i = 0; i < mask.pixels.size(); ++i)
      mask.pixels[i] = values.at(kBlocks.at(i / 128 / 32 * 4 + i % 128 / 32));
    put("masks/a.png", encode_png(mask));
  }

  static Arguments measuring(const Arguments& more = {}) {
    return with({"eval", "m.onnx", "--preprocess", "yolo", "--data", "photos", "--masks", "masks"},
                more);
  }

  /// Background has four blocks of five, red one of one, and green one of two.
  static constexpr double kMiou = (80 + 100 + 50) / 3.0;
};

TEST_F(Segmenter, CountsNeitherPaddingNorIgnoredPixels) {
  save({add_segmenter()});
  EXPECT_NEAR(json(measuring())["miou"], kMiou, 1e-9);
  EXPECT_NEAR(json(measuring({"--fit", "stretch"}))["miou"], kMiou, 1e-9);
  put_mask({0, 1, 2, 9});
  expect_refusal(3, measuring(), {"a.png", "--ignore-class 9"});
  EXPECT_NEAR(json(measuring({"--ignore-class", "9"}))["miou"], kMiou, 1e-9);
  put("masks/a.png", encode_png(picture_of({{0, 0, 0}})));
  expect_refusal(3, measuring(), {"a.png", "colours"});
  put("masks/a.png", encode_png(data::Image(50, 50, 1)));
  expect_refusal(3, measuring(), {"a.png", "50 by 50"});
}

TEST_F(Segmenter, MayEndInAnArgMax) {
  save({net_.add("ArgMax", {add_segmenter()}, {{"axis", 1}, {"keepdims", 0}})});
  const Json result = json({"quantize", "m.onnx", "--preprocess", "yolo", "--calib", "photos",
                            "--data", "photos", "--masks", "masks", "--max-drop", "1", "--labels",
                            put("names.txt", "none\nred\ngreen\nblue\n"), "-o", "q.onnx"});
  EXPECT_NEAR(result["miou"], kMiou, 1e-9);
  EXPECT_NEAR(result["baseline_miou"], kMiou, 1e-9);
  EXPECT_EQ(result["agreement"], 100);
  const Json found =
      json({"run", "q.onnx", "photos/a.png", "--draw", "out"})["results"][0]["segments"];
  EXPECT_EQ(found[1], Json({{"index", 1}, {"label", "red"}, {"share_percent", 12.5}}));
  const data::Image drawn = read_image(at("out/a.png"));
  EXPECT_EQ(drawn.width, 128);
  EXPECT_NE(drawn.pixels, read_image(at("photos/a.png")).pixels);
}

TEST_F(Segmenter, MayGiveOneChannelForMasksInBlackAndWhite) {
  save({net_.add("Conv", {net_.input({1, 3, 64, 64}), net_.floats({1, 3, 1, 1}, {0, 4.5F, 0}),
                          net_.floats({1}, {-3})})});
  put_mask({0, 0, 255, 0});
  EXPECT_NEAR(json(measuring())["miou"], (600 / 7.0 + 50) / 2, 1e-9);
}

}  // namespace
}  // namespace quantc::testing
