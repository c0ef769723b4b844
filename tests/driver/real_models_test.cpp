// The trained ResNets' accuracy, and their bits on every target.

#include "driver/realization.h"
#include "testing/kernel_sweep.h"
#include "testing/peer_commands.h"

namespace quantc::testing {
namespace {

class RealModel : public PeerCommands, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!has_peers() || !fs::exists(exported(GetParam())))
      GTEST_SKIP() << "it needs tools/setup-python zoo, and photographs in QUANTC_IMAGES_DIR";
    if (onnx_io::import_onnx(exported(GetParam())).graph.metadata.contains("weights"))
      GTEST_SKIP() << "the trained weights could not be downloaded";
  }

  Json quantize(const std::string& name, const std::string& method, int samples) const {
    return json({"quantize", exported(name), "--calib", photographs() / "calib", "--calib-samples",
                 std::to_string(samples), "--calib-method", method, "-o", "q.onnx"});
  }

  Json evaluate() const {
    return json({"eval", "q.onnx", "--data", photographs() / "val.txt", "--baseline",
                 exported(GetParam())});
  }
};

TEST_P(RealModel, MinMaxAgreesWithFloatFromAFileWithBatchNorm) {
  EXPECT_GE(quantize(GetParam() + ".bn", "minmax", 128)["int8_macs_percent"], 99);
  const Json scores = evaluate();
  EXPECT_NEAR(scores["baseline_top1"], GetParam() == "resnet18" ? 88.5 : 94.3, 0.3);
  EXPECT_GE(scores["agreement"], 95.5);
}

TEST_P(RealModel, AutoAnswersLikeFloat) {
  EXPECT_GE(quantize(GetParam(), "auto", 128)["int8_macs_percent"], 95);
  EXPECT_GE(evaluate()["agreement"], 97.5);
}

TEST_P(RealModel, KlAgreesWithFloat) {
  quantize(GetParam(), "kl", 128);
  EXPECT_GE(evaluate()["agreement"], 90);
}

TEST_P(RealModel, NativeEqualsReferenceOnEveryTarget) {
  quantize(GetParam(), "minmax", 8);
  const driver::Model quantized = driver::Model::load(at("q.onnx"), {});
  const Graph graph = driver::realize_fixed(quantized, quantized.inputs.fixed_shapes()).graph;
  for (const target::Target& target : target::all_targets())
    expect_native_equals_reference(graph, target.runs_here() ? target : target.emulated());
}

TEST_P(RealModel, HasWorkForSixteenCores) {
  quantize(GetParam(), "minmax", 8);
  const Json layers =
      json({"bench", "q.onnx", "--profile", "--runs", "1"})["models"][0]["profile"]["layers"];
  double macs = 0;
  double busiest = 0;
  for (const Json& layer : layers) {
    macs += layer["macs"].get<double>();
    busiest += layer["macs"].get<double>() / std::min(layer["tasks"].get<double>(), 16.0);
  }
  EXPECT_GT(macs / busiest, 14);
}

INSTANTIATE_TEST_SUITE_P(Slow, RealModel, ::testing::Values("resnet18", "resnet50"), as_test_name);

}  // namespace
}  // namespace quantc::testing
