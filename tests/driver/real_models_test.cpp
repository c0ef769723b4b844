#include "data/npy.h"
#include "driver/model.h"
#include "testing/command_line.h"
#include "testing/kernel_sweep.h"

// The trained ResNets. `tools/test --full` exports them and sets the variables read here.

namespace quantc::testing {
namespace {

class RealModel : public CommandLine, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!fs::exists(model()))
      GTEST_SKIP() << "the model is not exported; run tools/setup-python " << GetParam();
    if (!fs::exists(images_ / "val.txt")) GTEST_SKIP() << "QUANTC_IMAGES_DIR holds no photographs";
  }

  static std::string model(const std::string& suffix = ".onnx") {
    return path_from_environment("QUANTC_MODELS_DIR") / (GetParam() + suffix);
  }

  Json quantize(const std::string& source, const std::string& method, int samples) const {
    return json({"quantize", source, "--calib", images_ / "calib", "--calib-samples",
                 std::to_string(samples), "--calib-method", method, "-o", "q.onnx"});
  }
  Json evaluate() const {
    return json({"eval", "q.onnx", "--data", images_ / "val.txt", "--baseline", model()});
  }

  fs::path images_ = path_from_environment("QUANTC_IMAGES_DIR");
};

TEST_P(RealModel, MinMaxAgreesWithFloatFromAFileWithBatchNorm) {
  EXPECT_GE(quantize(model(".bn.onnx"), "minmax", 128)["int8_macs_percent"], 99);
  const Json scores = evaluate();
  EXPECT_NEAR(scores["baseline_top1"], GetParam() == "resnet18" ? 88.5 : 94.3, 0.3);
  EXPECT_GE(scores["agreement"], 95.5);
}

TEST_P(RealModel, KlAgreesWithFloat) {
  quantize(model(), "kl", 128);
  EXPECT_GE(evaluate()["agreement"], 90);
}

TEST_P(RealModel, NativeEqualsReferenceOnEveryTarget) {
  quantize(model(), "minmax", 8);
  const Model quantized = Model::load(at("q.onnx"), {});
  const Graph graph = realize_for(quantized, quantized.inputs.fixed_shapes()).graph;
  for (const Target& target : all_targets())
    expect_native_equals_reference(graph, target.runs_here() ? target : target.twin());
}

TEST_P(RealModel, OnnxRuntimeGivesTheSameAnswers) {
  const fs::path python = path_from_environment("QUANTC_PYTHON");
  if (!fs::exists(python)) GTEST_SKIP() << "run tools/setup-python for ONNX Runtime";
  quantize(model(), "minmax", 8);
  const fs::path image = Dataset::open(images_ / "calib").samples[0].path;
  for (const auto& [file, least_db] :
       {std::pair<std::string, double>{model(".bn.onnx"), 80}, {"q.onnx", 25}}) {
    const ProcessResult peer = run_process(
        {python, source_path("tools/peers/answer.py"), file, image, "peer.npy"}, at(""));
    ASSERT_EQ(peer.status, 0) << peer.errors;
    json({"run", file, image, "-o", "ours"});
    EXPECT_GT(sqnr_db(read_tensor_file(at("ours/output_0.npy")), read_tensor_file(at("peer.npy"))),
              least_db)
        << file;
  }
}

INSTANTIATE_TEST_SUITE_P(Slow, RealModel, ::testing::Values("resnet18", "resnet50"), as_test_name);

}  // namespace
}  // namespace quantc::testing
