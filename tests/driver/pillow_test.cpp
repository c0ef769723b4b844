#include "data/preprocess/preprocess.h"
#include "testing/images.h"
#include "testing/peer_commands.h"

namespace quantc::testing {
namespace {

using SlowPillow = PeerCommands;

TEST_F(SlowPillow, EveryFormOfImageGivesItsPixelsAndItsTensor) {
  if (!has_peers()) GTEST_SKIP() << "it needs tools/setup-python, and QUANTC_IMAGES_DIR";
  run_peer("image_forms.py", {at("forms"), photographs() / "forms"});
  const data::Preprocess steps =
      data::resolve_preprocess({}, "", {DType::kF32, {1, 3, 224, 224}}, "imagenet");
  const data::Dataset data = data::Dataset::open(at("forms/images"));
  EXPECT_GT(data.samples.size(), 30);
  for (const data::Sample& sample : data.samples) {
    const fs::path stem = at("forms") / sample.path.filename();
    SCOPED_TRACE(stem.filename().string());
    const data::Image image = data::with_channels(sample.image(), 3);
    const Tensor pixels = data::read_tensor_file(stem.string() + ".pixels.npy");
    EXPECT_THAT(pixels.shape(), ElementsAre(image.height, image.width, 3));
    if (std::holds_alternative<data::DeepImage>(sample.picture())) {  // Pillow cuts those to 8 bits
      EXPECT_TRUE(
          std::ranges::equal(pixels.values<uint8_t>(), image.pixels,
                             [](int theirs, int ours) { return std::abs(theirs - ours) <= 1; }));
      continue;
    }
    EXPECT_TRUE(std::ranges::equal(pixels.values<uint8_t>(), image.pixels));
    expect_close({steps.apply(sample.picture(), DType::kF32)},
                 {data::read_tensor_file(stem.string() + ".tensor.npy")}, 1e-6F);
  }
}

}  // namespace
}  // namespace quantc::testing
