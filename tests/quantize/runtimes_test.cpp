// What --for and --weight-bits promise of a file, checked on the file.

#include "ops/layer.h"
#include "ops/operator.h"
#include "qdq/patterns.h"
#include "quantize/write/filters.h"
#include "testing/fidelity.h"

namespace quantc::testing {
namespace {

/// Has each thing that the runtimes have a rule for.
Graph network_for_runtimes() {
  Net net;
  Value* x = net.add("MaxPool", {net.relu(net.conv(net.input({1, 3, 12, 12}), 16))},
                     {{"kernel_shape", Ints{2, 2}}, {"strides", Ints{2, 2}}});
  x = net.relu(net.add("Add", {net.conv(net.relu(net.conv(x, 16)), 16), x}));
  Value* depthwise = net.add("HardSwish", {net.conv(x, 16, 3, {{"group", 16}})});
  x = net.add("Concat", {net.conv(depthwise, 6, 1, {{"group", 2}}), net.conv(x, 10, 1)},
              {{"axis", 1}});
  Value* larger = net.add("ConvTranspose", {x, net.random({16, 4, 2, 2}), net.random({4})},
                          {{"strides", Ints{2, 2}}});
  return net.finish({net.dense(net.add("Flatten", {net.add("GlobalAveragePool", {x})}), 12),
                     net.conv(larger, 2)});
}

Graph quantized_for(const std::string& runtime, const std::string& method) {
  QuantizationOptions options;
  options.for_runtime = runtime;
  options.calib_method = method;
  const Graph source = network_for_runtimes();
  const Graph qdq = quantized(source, options, 16);
  EXPECT_GT(worst_db(qdq, source, random_inputs(source)), 25);
  return onnx_io::import_onnx(onnx_io::export_onnx(qdq), "q.onnx").graph;
}

/// The most that two adjacent input channels' weights of one sign add up to.
int largest_pair(const Node& layer) {
  const Tensor& integers = *layer.input(1)->producer()->input(0)->constant();
  const quantization::Filters filters(Tensor::of(integers.shape(), integers.as_vector<float>()),
                                      layer_axes(layer).value().weight_outputs, {},
                                      quantization::Scheme());
  float largest = 0;
  const size_t taps = filters.taps();
  const bool any_may_meet = filters.depth() / taps % 2 != 0;
  for (size_t filter = 0; filter < filters.count(); ++filter) {
    for (size_t column = 0; column < filters.depth(); ++column) {
      const size_t partner = any_may_meet ? column : (column / taps ^ 1U) * taps + column % taps;
      largest =
          std::max(largest, std::abs(filters.at(filter, column) + filters.at(filter, partner)));
    }
  }
  return static_cast<int>(largest);
}

std::vector<const Node*> layers_in(const Graph& graph) {
  std::vector<const Node*> layers;
  for (const Node& node : graph.nodes()) {
    if (layer_axes(node)) layers.push_back(&node);
  }
  EXPECT_THAT(layers.size(), ::testing::AnyOf(9, 10));  // with the twin of a HardSwish
  return layers;
}

class ForRuntime : public ::testing::TestWithParam<std::string> {};

TEST_P(ForRuntime, NoPairOfProductsCanPassSixteenBits) {
  const auto worst = [&](const char* runtime) {
    const Graph graph = quantized_for(runtime, GetParam());
    int largest = 0;
    for (const Node* layer : layers_in(graph)) {
      if (layer->attributes.integer("group", 1) != 16)
        largest = std::max(largest, largest_pair(*layer));
    }
    return largest;
  };
  EXPECT_GT(worst("quantc"), 128);
  EXPECT_THAT(worst("onnxruntime"), ::testing::AnyOf(127, 128));
  EXPECT_THAT(worst("openvino"), ::testing::AnyOf(127, 128));
}

TEST_P(ForRuntime, OnnxRuntimeFindsAQuantizeLinearAfterEveryConvolution) {
  const Graph graph = quantized_for("onnxruntime", GetParam());
  for (const Node* layer : layers_in(graph)) {
    if (layer->op != "Conv") continue;
    const Node* next = layer->output()->only_user();
    ASSERT_NE(next, nullptr) << layer->name;
    if (next->op == "Relu") next = next->output()->only_user();
    EXPECT_EQ(next->op, "QuantizeLinear") << layer->name;
    EXPECT_EQ(next->output()->dtype(), DType::kU8);
    EXPECT_NE(next->output()->only_user(), nullptr);
  }
}

TEST_P(ForRuntime, TensorRtsDocumentedRulesHold) {
  const Graph graph = quantized_for("tensorrt", GetParam());
  for (const Node& node : graph.nodes()) {
    EXPECT_FALSE(node.op.starts_with("QLinear") || node.op.ends_with("Integer") ||
                 node.op.starts_with("Dynamic"));
    if (!node.op.ends_with("uantizeLinear")) continue;
    const Tensor& zero_points = *node.input(2)->constant();
    EXPECT_EQ(zero_points.dtype(), DType::kS8);
    EXPECT_THAT(zero_points.as_vector<int>(), ::testing::Each(0));
    EXPECT_THAT(node.input(1)->constant()->as_vector<float>(), ::testing::Each(::testing::Gt(0)));
    EXPECT_EQ(node.input(1)->rank(), qdq::is_stored(node.output()) ? 1 : 0);
  }
  for (const Node* layer : layers_in(graph)) {
    ASSERT_NE(produced_by(layer->input(0), "DequantizeLinear"), nullptr) << layer->name;
    EXPECT_EQ(layer->input(1)->producer()->attributes.integer("axis", 1),
              layer->op == "ConvTranspose" ? 1 : 0);
    EXPECT_NE(layer->input(2)->constant(), nullptr);
    EXPECT_EQ(layer->input(2)->dtype(), DType::kF32);
  }
  const Node& residual = node_named(graph, "Add0");
  EXPECT_NE(produced_by(residual.input(0), "Conv"), nullptr);
  EXPECT_NE(produced_by(residual.input(1), "DequantizeLinear"), nullptr);
  EXPECT_EQ(std::ranges::count(ops_of(graph), "Relu"), 3);
}

INSTANTIATE_TEST_SUITE_P(Method, ForRuntime, ::testing::Values("auto", "minmax"));

TEST(WeightBits, SevenKeepEveryWeightWithin63) {
  QuantizationOptions options;
  options.weight_bits = 7;
  options.calib_method = "auto";
  const Graph graph = quantized(network_for_runtimes(), options, 16);
  for (const Node* layer : layers_in(graph)) {
    const auto [least, most] =
        std::ranges::minmax(layer->input(1)->producer()->input(0)->constant()->as_vector<int>());
    EXPECT_EQ(std::max(-least, most), 63) << layer->name;
  }
}

}  // namespace
}  // namespace quantc::testing
