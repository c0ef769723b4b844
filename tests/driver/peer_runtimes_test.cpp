// Files made --for ONNX Runtime and OpenVINO, run there with all fusions on.

#include "data/feeder.h"
#include "driver/model.h"
#include "onnx/export.h"
#include "onnx/import.h"
#include "testing/peer_commands.h"

namespace quantc::testing {
namespace {

class InPeer : public PeerCommands, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!has_peers())
      GTEST_SKIP() << "it needs tools/setup-python zoo, and photographs in QUANTC_IMAGES_DIR";
  }

  /// Returns the peer's kernels for q.onnx, and its output beside the reference engine's.
  std::pair<Json, double> run_there(const Tensor& input) const {
    put("x.npy", data::to_npy(input));
    const ProcessResult peer =
        run_process({"env", "CI=true", path_from_environment("QUANTC_PYTHON"),
                     source_path("tools/peers/fusion.py"), GetParam(), "q.onnx", "x.npy", "y.npy"},
                    at(""));
    EXPECT_EQ(peer.status, 0) << peer.errors;
    json({"run", "q.onnx", "--engine", "reference", "--input", "x.npy", "-o", "ours"});
    return {Json::parse(peer.output), sqnr_db(data::read_tensor_file(at("y.npy")),
                                              data::read_tensor_file(at("ours/output_0.npy")))};
  }
};

TEST_P(InPeer, EveryLayerOfRealModelsFusesToInt8) {
  const fs::path foreign = path_from_environment("QUANTC_FOREIGN_DIR");
  for (const fs::path& model :
       {exported("resnet18"), exported("efficientnet_b0"), exported("googlenet"),
        foreign / "mobilenet_v2_tf.onnx", foreign / "mobilenet_v3_small_tf.onnx"}) {
    if (!fs::exists(model)) GTEST_SKIP() << model << " is missing";
    // With no channel scales past its SiLUs, `auto` would rescue EfficientNet with float layers.
    const bool is_lost = model.stem() == "efficientnet_b0" && GetParam() == "onnxruntime";
    const Json result =
        json({"quantize", model, "--calib", photographs() / "calib", "--calib-samples", "16",
              "--calib-method", is_lost ? "minmax" : "auto", "--for", GetParam(), "-o", "q.onnx"});
    const data::Dataset photos = data::Dataset::open(photographs() / "calib");
    const driver::Model source = driver::Model::load(model, {});
    const auto [kernels, db] = run_there(
        data::Feeder(photos, source.inputs.format_for(photos), 1).next().value().inputs[0]);
    // One of its squeeze-excites is dead on these photographs, and stays float.
    const int dead = model.stem() == "mobilenet_v3_small_tf" ? 1 : 0;
    const Ops ops = ops_of(onnx_io::import_onnx(at("q.onnx")).graph);
    EXPECT_LE(kernels["float layers"], 2 * dead) << model << kernels;
    EXPECT_EQ(kernels["int8 layers"].get<int>() + kernels["float layers"].get<int>(),
              std::ranges::count(ops, "Conv") + std::ranges::count(ops, "Gemm"))
        << model << kernels;
    EXPECT_GE(result["int8_macs_percent"], 100 - 0.01 * dead);
    // Nothing else between the input's rounding and the output leaves 8 bits.
    EXPECT_LE(kernels.value("DequantizeLinear", 0), 1 + 2 * dead) << model << kernels;
    EXPECT_LE(kernels.value("Subgraph f32", 0), 2 + dead) << model << kernels;
    EXPECT_GT(db, 10) << model;
  }
}

TEST_P(InPeer, TheBrightestInputOnTheLargestWeightsDoesNotSaturate) {
  struct Case {
    Shape input;
    Shape weights;
    int64_t groups = 1;
  };
  for (const auto& [shape, weights, groups] : std::vector<Case>{{{1, 32, 9, 9}, {32, 32, 3, 3}},
                                                                {{1, 3, 9, 9}, {16, 3, 3, 3}},
                                                                {{1, 18, 9, 9}, {24, 18, 1, 1}},
                                                                {{1, 12, 9, 9}, {8, 6, 3, 3}, 2},
                                                                {{1, 32, 9, 9}, {32, 1, 3, 3}, 32},
                                                                {{4, 64}, {32, 64}}}) {
    Net net;
    // A few large weights of one sign: safe in the pairs that we expect, and in no others.
    Tensor values = net.random(weights, 0, 1)->constant()->clone();
    for (float& value : values.mutable_values<float>()) value = 1 - value * value * value;
    const size_t taps = weights.size() == 4 ? weights[2] * weights[3] : 1;
    for (size_t i = 0; weights[1] % 2 == 0 && i < values.count(); ++i) {
      const size_t channel = i / taps % weights[1];
      if (channel % 4 == 0 || channel % 4 == 3) values.mutable_values<float>()[i] *= 0.02F;
    }
    const Values inputs{net.input(shape), net.constant(values)};
    put("m.onnx", onnx_io::export_onnx(
                      net.finish({shape.size() == 4 ? net.add("Conv", inputs, {{"group", groups}})
                                                    : net.add("Gemm", inputs, {{"transB", 1}})})));
    const Tensor bright = *net.random(shape, 0.9F, 1)->constant();
    put("bright.npy", data::to_npy(bright));
    json({"quantize", "m.onnx", "--calib", "bright.npy", "--for", GetParam(), "-o", "q.onnx"});
    const auto [kernels, db] = run_there(bright);
    EXPECT_EQ(kernels["int8 layers"], 1) << to_string(weights) << kernels;
    EXPECT_GT(db, 55) << to_string(weights);
  }
}

INSTANTIATE_TEST_SUITE_P(Slow, InPeer, ::testing::Values("onnxruntime", "openvino"), as_test_name);

}  // namespace
}  // namespace quantc::testing
