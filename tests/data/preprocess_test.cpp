#include "data/preprocess/preprocess.h"

#include "testing/environment.h"
#include "testing/images.h"

namespace quantc::testing {
namespace {

using ::testing::FloatNear;

data::Preprocess preset(const std::string& name, const Shape& shape) {
  PreprocessOptions options;
  options.preset = name;
  return data::resolve_preprocess(options, "", {DType::kF32, shape}, "imagenet");
}

std::vector<float> one_pixel(const std::string& name) {
  data::Image image(1, 1, 3);
  image.pixels = {255, 51, 0};
  return preset(name, {1, 3, 1, 1}).apply(image, DType::kF32).as_vector<float>();
}

TEST(Preprocess, PresetsNormalizeAsTheirFrameworksDo) {
  const auto are = [](float a, float b, float c) {
    return ElementsAre(FloatNear(a, 1e-4F), FloatNear(b, 1e-4F), FloatNear(c, 1e-4F));
  };
  EXPECT_THAT(one_pixel("imagenet"), are(2.24891F, -1.14286F, -1.80444F));
  EXPECT_THAT(one_pixel("inception"), are(1, -0.6F, -1));
  EXPECT_THAT(one_pixel("caffe"), are(-103.939F, -65.779F, 131.32F));
  EXPECT_THAT(one_pixel("unit"), are(1, 0.2F, 0));
  EXPECT_THAT(one_pixel("yolo"), are(1, 0.2F, 0));
  EXPECT_THAT(one_pixel("raw"), are(255, 51, 0));
}

TEST(Preprocess, TheModelsInputGivesLayoutChannelsAndCrop) {
  EXPECT_EQ(preset("imagenet", {1, 3, 224, 224}).resize, 256);
  EXPECT_EQ(preset("inception", {1, 3, 299, 299}).resize, 341);
  EXPECT_EQ(
      to_string(
          preset("caffe", {1, 48, 192, 3}).apply(patterned_image(9, 9, 1), DType::kF32).shape()),
      "1x48x192x3");
  EXPECT_EQ(to_string(preset("unit", {kUnknown, 1, kUnknown, kUnknown})
                          .apply(patterned_image(5, 9, 3), DType::kF32)
                          .shape()),
            "1x1x5x9");
  EXPECT_EQ(to_string(preset("imagenet", {1, 3, 20, 90})
                          .apply(patterned_image(500, 2, 3), DType::kF32)
                          .shape()),
            "1x3x20x90");
}

TEST(Preprocess, CropTakesTheCentreAndLetterboxPadsAroundIt) {
  data::Image image(1, 4, 1);
  image.pixels = {10, 20, 30, 40};
  const auto apply = [&](const std::string& json, const Shape& shape) {
    return data::resolve_preprocess({}, json, {DType::kF32, shape})
        .apply(image, DType::kF32)
        .as_vector<float>();
  };
  EXPECT_THAT(apply("{}", {1, 1, 1, 2}), ElementsAre(20, 30));
  EXPECT_THAT(apply(R"({"fit": "letterbox", "pad": 7})", {1, 1, 3, 4}),
              ElementsAre(7, 7, 7, 7, 10, 20, 30, 40, 7, 7, 7, 7));
}

TEST(Preprocess, FlagsRefineTheMetadataAndAPresetReplacesIt) {
  const std::string stored =
      R"({"resize": 235, "crop": [224, 224], "interpolation": "bicubic", "mean": 3})";
  const TensorType input{DType::kF32, {1, 3, 224, 224}};
  PreprocessOptions options;
  options.std = {2};
  const data::Preprocess refined = data::resolve_preprocess(options, stored, input);
  EXPECT_EQ(
      refined.to_json(),
      R"({"version":1,"fit":"crop","resize":235,"interpolation":"bicubic","crop":[224,224],"channel_order":"rgb",)"
      R"("scale":1.0,"mean":[3.0,3.0,3.0],"std":[2.0,2.0,2.0],"layout":"nchw"})");
  EXPECT_EQ(data::Preprocess::from_json(refined.to_json()).to_json(), refined.to_json());
  EXPECT_EQ(data::resolve_preprocess({}, stored, {DType::kF32, {1, 3, 448, 448}}).resize, 470);
  options.preset = "raw";
  EXPECT_EQ(data::resolve_preprocess(options, stored, input).mean[0], 0);
}

TEST(Preprocess, MistakesAreNamed) {
  const TensorType input{DType::kF32, {1, 3, 8, 8}};
  for (const auto& [json, word] : {std::pair{R"({"meen": 1})", "'meen'"},
                                   {R"({"std": [1, 0, 1]})", "std cannot hold 0"},
                                   {R"({"fit": 3})", "'fit'"},
                                   {R"({"version": 2})", "upgrade"},
                                   {R"({"crop": [1, 2, 3]})", "[height, width]"},
                                   {"[", "JSON"}}) {
    expect_error(ErrorKind::kInput, {"quantc.preprocess", word},
                 [&, text = json] { data::resolve_preprocess({}, text, input); });
  }
  PreprocessOptions options;
  options.crop = {9};
  expect_error(ErrorKind::kUsage, {"--crop", "--shape"},
               [&] { data::resolve_preprocess(options, "{}", input); });
  expect_error(ErrorKind::kInput, {"not a batch of images"}, [] { preset("raw", {1, 10}); });
}

}  // namespace
}  // namespace quantc::testing
