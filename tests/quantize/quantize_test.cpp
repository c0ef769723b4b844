#include <cmath>

#include "driver/settings.h"
#include "execute/float_engine.h"
#include "quantize/annotate/annotate.h"
#include "realize/realize.h"
#include "testing/fidelity.h"

// From a float graph through annotate, calibrate and realize.

namespace quantc::testing {
namespace {

using Names = std::vector<std::string>;

Graph small_resnet(bool swap_operands = false) {
  Net net;
  Value* stem = net.add("MaxPool", {net.relu(net.conv(net.input({kUnknown, 3, 12, 12}), 8))},
                        {{"kernel_shape", Ints{2, 2}}, {"strides", Ints{2, 2}}});
  Value* main = net.conv(net.relu(net.conv(stem, 8)), 16);
  Value* shortcut = net.conv(stem, 16, 1);
  Value* block =
      net.relu(swap_operands ? net.add("Add", {shortcut, main}) : net.add("Add", {main, shortcut}));
  return net.finish({net.dense(net.add("Flatten", {net.add("GlobalAveragePool", {block})}), 10)});
}

QuantizationOptions with(const std::function<void(QuantizationOptions&)>& change) {
  QuantizationOptions options;
  change(options);
  return options;
}

Names float_nodes(const Graph& graph, const QuantizationOptions& options) {
  Graph int8 = realized(quantized(graph, options));
  Names names;
  for (const FloatNode& node : realize::realize(int8).float_nodes) names.push_back(node.name);
  return names;
}

TEST(Annotate, RoundsOnlyBetweenFusedLayersWhateverTheOperandOrder) {
  for (const bool swap_operands : {false, true}) {
    Graph graph = small_resnet(swap_operands);
    const quantization::Annotation annotation = quantization::annotate(graph, {});
    Names points;
    for (const quantization::Point& point : annotation.points)
      points.push_back(fmt::format("{} {}", point.value->name(), point.group));
    EXPECT_THAT(points,
                ElementsAre("x0 0", "Relu0/Relu 1", "MaxPool0/MaxPool 1", "Relu1/Relu 3",
                            "Conv3/Conv 4", "Relu2/Relu 5",
                            "GlobalAveragePool0/GlobalAveragePool 6", "Flatten0/Flatten 6"));
    EXPECT_EQ(annotation.observed_names().size(), 6);
  }
}

TEST(Quantize, AResNetBecomesIntegerFromEndToEnd) {
  const Graph qdq = quantized(small_resnet());
  EXPECT_EQ(qdq.inputs()[0].value->shape()[0], kUnknown);
  EXPECT_THAT(ops_of(realized(qdq)),
              ElementsAre("quantc.Quantize", "quantc.IntConv", "MaxPool", "quantc.IntConv",
                          "quantc.IntConv", "quantc.IntConv", "quantc.IntAveragePool", "Flatten",
                          "quantc.IntDense"));
}

TEST(Quantize, EverySchemeStaysCloseToFloatAndToItsOwnSimulation) {
  const Graph graph = small_resnet();
  for (const QuantizationOptions& options :
       {with([](auto& o) { o.calib_method = "auto"; }),
        with([](auto& o) { o.calib_method = "kl"; }),
        with([](auto& o) { o.calib_method = "percentile"; }),
        with([](auto& o) { o.calib_method = "global-scale"; }),
        with([](auto& o) { o.activations = "s8"; }),
        with([](auto& o) { o.weights = "per-tensor"; }),
        with([](auto& o) { o.weight_scale = "power2"; }),
        with([](auto& o) { o.power_of_2 = true; }), with([](auto& o) { o.float_outputs = false; }),
        with([](auto& o) { o.scheme = "relay"; })}) {
    SCOPED_TRACE(driver::scheme_from(options).to_json());
    EXPECT_GT(fidelity_db(graph, options), 28);
    const Graph qdq = quantized(graph, options);
    const Tensors inputs = random_inputs(graph);
    EXPECT_GT(sqnr_db(run_plainly(realized(qdq), inputs)[0], run_plainly(qdq, inputs)[0]), 45);
  }
}

TEST(Quantize, RelaysWorkedExample) {
  constexpr int kSide = 224;
  Net net;
  Value* weights = net.random({3, 3, 3, 3});
  std::vector<float> w = weights->constant()->as_vector<float>();
  w[0] = 0.999F;  // rounds to 128, and so must be clamped
  w[1] = -0.999F;
  const Graph graph =
      net.finish({net.add("Conv", {net.input({1, 3, kSide, kSide}), net.floats({3, 3, 3, 3}, w)},
                          {{"pads", Ints(4, 1)}})});
  const Tensor x = *net.random({1, 3, kSide, kSide}, -5, 5)->constant();
  const Graph qdq = quantized(graph, with([](auto& o) {
                                o.scheme = "relay";
                                o.global_scale = 4;
                                o.keep_float = {"none"};
                              }),
                              1);

  const auto q = [](float value) { return std::clamp(std::lrint(value), -127L, 127L); };
  std::vector<float> expected;
  for (int index = 0; index < 3 * kSide * kSide; ++index) {
    int64_t sum = 0;
    for (int tap = 0; tap < 27; ++tap) {
      const int row = index / kSide % kSide + tap / 3 % 3 - 1;
      const int column = index % kSide + tap % 3 - 1;
      if (row < 0 || row >= kSide || column < 0 || column >= kSide) continue;
      sum += q(32 * x.values<float>()[(tap / 9 * kSide + row) * kSide + column]) *
             q(128 * w[index / kSide / kSide * 27 + tap]);
    }
    expected.push_back(static_cast<float>(sum) * 0x1p-12F);
  }
  EXPECT_THAT(ops_of(realized(qdq)), ElementsAre("quantc.Quantize", "quantc.IntConv"));
  expect_identical(run_plainly(realized(qdq), {x}), {Tensor::of(x.shape(), expected)});
  expect_close(execute::make_float_engine(qdq.clone())->run({x}), {Tensor::of(x.shape(), expected)},
               1e-6F);
}

TEST(Quantize, PowerOfTwoHoldsForEveryScale) {
  const Graph qdq = quantized(small_resnet(), with([](auto& o) { o.power_of_2 = true; }));
  int checked = 0;
  for (const Node& node : qdq.nodes()) {
    if (node.op != "DequantizeLinear") continue;
    for (const float scale : node.input(1)->constant()->values<float>())
      EXPECT_EQ(std::exp2(std::round(std::log2(scale))), scale);
    ++checked;
  }
  EXPECT_EQ(checked, 18);
}

TEST(Quantize, NoFloatOutputsRoundsTheLastLayer) {
  EXPECT_EQ(quantized(small_resnet()).nodes().back().op, "Gemm");
  EXPECT_EQ(
      quantized(small_resnet(), with([](auto& o) { o.float_outputs = false; })).nodes().back().op,
      "DequantizeLinear");
}

TEST(Quantize, KeepFloatTakesGlobsTypesAndNumbers) {
  const Graph graph = small_resnet();
  const auto keeping = [&](const Names& patterns, const std::string& scheme = "") {
    return float_nodes(graph, with([&](auto& o) {
                         o.keep_float = patterns;
                         o.scheme = scheme;
                       }));
  };
  EXPECT_THAT(keeping({"conv:1"}), ElementsAre("Conv1"));
  EXPECT_THAT(keeping({"Gemm"}), ElementsAre("GlobalAveragePool0", "Gemm0"));
  EXPECT_THAT(keeping({"Ad?0"}), ElementsAre("Add0", "Relu2", "GlobalAveragePool0"));
  EXPECT_THAT(keeping({}, "relay"),
              ElementsAre("Conv0", "Relu0", "MaxPool0", "GlobalAveragePool0", "Gemm0"));
  EXPECT_THAT(keeping({"none"}, "relay"), ElementsAre());
  expect_error(ErrorKind::kUsage, {"'conv:4'", "4 convolutions"}, [&] { keeping({"conv:4"}); });
}

TEST(Quantize, GoesOnPastAGlobalPoolAndAFloatOperator) {
  Net net;
  Value* features = net.relu(net.conv(net.input({1, 3, 6, 6}), 8));
  Value* gate = net.add("Sigmoid", {net.conv(net.add("GlobalAveragePool", {features}), 8, 1)});
  Value* joined = net.add(
      "Concat",
      {net.add("Mul", {features, gate}), net.add("LRN", {features}, {{"size", 3}}), features},
      {{"axis", 1}});
  const Graph graph = net.finish({net.conv(joined, 4), features});
  EXPECT_THAT(ops_of(realized(quantized(graph))), ::testing::Contains("quantc.IntConv").Times(3));
  EXPECT_THAT(float_nodes(graph, {}), ::testing::Contains("LRN0"));
  EXPECT_GT(fidelity_db(graph), 35);
}

TEST(Quantize, RefusesWeightsThatAreNotFinite) {
  Net net;
  const Graph graph =
      net.finish({net.add("Conv", {net.input({1, 1, 2, 2}), net.floats({1, 1, 1, 1}, {NAN})})});
  expect_error(ErrorKind::kInput, {"Conv0", "NaN"}, [&] { quantized(graph); });
}

}  // namespace
}  // namespace quantc::testing
