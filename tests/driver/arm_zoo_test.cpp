// The real models on emulated ARM cores, through the scripts that give the manual's estimates.

#include "data/dataset.h"
#include "onnx/export.h"
#include "testing/arm_emulator.h"
#include "testing/kernel_sweep.h"
#include "testing/peer_commands.h"

namespace quantc::testing {
namespace {

class ArmScripts : public PeerCommands, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!has_arm_emulator()) GTEST_SKIP() << kNoArmEmulator;
  }

  /// Writes q.onnx, unless the model or the photographs are missing.
  bool quantize(const std::string& name) const {
    if (!has_peers() || !fs::exists(exported(name))) return false;
    json({"quantize", exported(name), "--calib", photographs() / "calib", "--calib-samples", "4",
          "--calib-method", "minmax", "-o", "q.onnx"});
    return true;
  }

  ProcessResult script(const std::string& name, Arguments more = {}) const {
    const fs::path build = program_path("quantc").parent_path().parent_path();
    more.insert(more.begin(), {"env", "QUANTC_IS_BUILT=1", "QUANTC_BUILD_DIR=" + build.string(),
                               source_path("tools/" + name), at("q.onnx")});
    return run_process(more);
  }
};

constexpr const char* kNoZoo =
    "it needs tools/setup-python zoo, and photographs in QUANTC_IMAGES_DIR";

using ArmZoo = ArmScripts;

TEST_P(ArmZoo, EqualsTheReferenceAndStaysInVectorCode) {
  if (!quantize(GetParam())) GTEST_SKIP() << kNoZoo;
  const ProcessResult result =
      script("arm-instructions",
             {"--runner-data", data::Dataset::open(photographs() / "calib").samples[0].path});
  EXPECT_EQ(result.status, 0) << result.errors;
  for (const ArmCore& core : kArmCores)
    EXPECT_THAT(result.output, HasSubstr(core.target + " | passed"));
  std::cout << result.output;
}

INSTANTIATE_TEST_SUITE_P(Slow, ArmZoo,
                         ::testing::Values("efficientnet_b0", "resnet50", "densenet161", "resnet18",
                                           "resnet50_v2", "mobilenet_v2", "mobilenet_v3_large",
                                           "inception_v3", "googlenet", "vit_b32", "vit_b16",
                                           "keras_resnet50"),
                         as_test_name);

using SlowArmScripts = ArmScripts;

TEST_F(SlowArmScripts, AScalarLayerIsFound) {
  Net net;
  put("q.onnx", onnx_io::export_onnx(net.finish({net.add("Transpose", {net.input({300, 300})})})));
  const ProcessResult result = script("arm-instructions");
  EXPECT_EQ(result.status, 4) << result.errors;
  EXPECT_THAT(result.output, HasSubstr("| convert |"));
}

TEST_F(SlowArmScripts, TheMainLoopsAreNearTheThroughputUnlessTheySpill) {
  if (!find_program("llvm-mca-19")) GTEST_SKIP() << "llvm-19 is not installed";
  if (!quantize("resnet18")) GTEST_SKIP() << kNoZoo;
  const ProcessResult result = script("arm-loops");
  EXPECT_EQ(result.status, 0) << result.output << result.errors;
  const std::string starved =
      "aarch64-linux-gnu-g++ -ffixed-v31 -ffixed-v30 -ffixed-v29 -ffixed-v28";
  EXPECT_EQ(script("arm-loops", {"--cxx", starved}).status, 4);
}

}  // namespace
}  // namespace quantc::testing
