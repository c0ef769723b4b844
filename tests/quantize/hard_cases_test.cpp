// Kinds of model that break other quantizers, each checked by value against the float model.

#include "passes/bind_shapes.h"
#include "target/target.h"
#include "testing/environment.h"
#include "testing/fidelity.h"
#include "testing/kernel_sweep.h"

namespace quantc::testing {
namespace {

using ::testing::Contains;
using ::testing::Not;

struct Logged {
  Graph qdq;
  std::string log;
};

Logged quantized_with_log(const Graph& graph, const std::vector<Tensors>& feeds,
                          const QuantizationOptions& options = {}) {
  ::testing::internal::CaptureStderr();
  Graph qdq = quantized_on(graph, feeds, options);
  return {std::move(qdq), ::testing::internal::GetCapturedStderr()};
}

std::vector<float> scales_of(const Graph& qdq, const std::string& op) {
  std::vector<float> scales;
  for (const Node& node : qdq.nodes()) {
    if (node.op == op)
      std::ranges::copy(node.input(1)->constant()->values<float>(), std::back_inserter(scales));
  }
  return scales;
}

/// Of [1, 6, 16] boxes and scores, the last two rows.
Tensor scores_in(const Tensor& joined) {
  const std::vector<float> values = joined.as_vector<float>();
  return Tensor::list(std::vector(values.end() - 32, values.end()));
}

Value* boxes_and_scores(Net& net) {
  Value* features = net.relu(net.conv(net.input({1, 3, 4, 4}), 8));
  Value* boxes = net.add("Mul", {net.add("Sigmoid", {net.conv(features, 4)}), net.scalar(640)});
  Value* joined =
      net.add("Concat", {boxes, net.add("Sigmoid", {net.conv(features, 2)})}, {{"axis", 1}});
  return net.add("Reshape", {joined, net.ints({1, 6, 16})});
}

TEST(UnlikeRanges, ATailThatJoinsThemStaysFloat) {
  Net net;
  const Graph graph = net.finish({boxes_and_scores(net)});
  const Tensors inputs = random_inputs(graph);
  for (const bool float_outputs : {true, false}) {
    QuantizationOptions options;
    options.float_outputs = float_outputs;
    const auto [qdq, log] = quantized_with_log(graph, {inputs}, options);
    EXPECT_THAT(log, HasSubstr("'Concat0' (Concat) stays float"));
    EXPECT_GT(sqnr_db(scores_in(run_plainly(realized(qdq), inputs)[0]),
                      scores_in(run_plainly(graph, inputs)[0])),
              38);
  }
}

TEST(UnlikeRanges, SoDoesALayerThatReadsThem) {
  Net net;
  const Graph graph = net.finish(
      {net.add("Conv", {boxes_and_scores(net), net.floats({1, 6, 1}, {1e-3F, 0, 0, 0, 1, -1})})});
  const auto [qdq, log] = quantized_with_log(graph, {random_inputs(graph)});
  EXPECT_THAT(log, HasSubstr("joins unlike ranges"));
  EXPECT_THAT(float_ops(qdq), Contains("Conv").Times(1));
  EXPECT_GT(worst_db(qdq, graph, random_inputs(graph)), 30);
}

/// Hides the last three of eight positions.
Value* masked(Net& net, Value* scores, float sentinel, const std::string& how) {
  if (how == "Where")
    return net.add("Where", {net.input({8}, DType::kBool), scores, net.scalar(sentinel)});
  return net.add(
      "Add",
      {scores, how == "input" ? net.input({8, 8})
                              : net.floats({8}, {0, 0, 0, 0, 0, sentinel, sentinel, sentinel})});
}

Tensors with_mask(const Graph& graph, float sentinel) {
  Tensors inputs = random_inputs(graph);
  for (size_t i = 0; inputs.size() > 1 && i < inputs[1].count(); ++i) {
    if (inputs[1].dtype() == DType::kBool) {
      inputs[1].mutable_values<bool>()[i] = i < 5;
    } else {
      inputs[1].mutable_values<float>()[i] = i % 8 < 5 ? 0 : sentinel;
    }
  }
  return inputs;
}

void check_masked_attention(float sentinel, const std::string& how, bool scores_from_weights) {
  SCOPED_TRACE(fmt::format("{} by {}", sentinel, how));
  Net net;
  Value* x = net.input({8, 6});
  Value* scores =
      scores_from_weights
          ? net.dense(x, 8)
          : net.add("MatMul", {net.dense(x, 4), net.add("Transpose", {net.dense(x, 4)})});
  Value* shares = net.add("Softmax", {masked(net, scores, sentinel, how)});
  const Graph graph = net.finish({net.add("MatMul", {shares, net.dense(x, 5)}), shares});
  const Tensors inputs = with_mask(graph, sentinel);
  const Graph qdq = quantized_on(graph, {inputs});
  EXPECT_THAT(scales_of(qdq, "QuantizeLinear"), ::testing::Each(::testing::Lt(0.1F)));
  EXPECT_THAT(float_ops(qdq), Not(::testing::AnyOf(Contains("MatMul"), Contains("Gemm"))));
  EXPECT_GT(worst_db(qdq, graph, inputs), 28);
  const std::vector<float> result = run_plainly(realized(qdq), inputs)[1].as_vector<float>();
  for (size_t i = 0; i < result.size(); ++i) EXPECT_EQ(result[i] == 0, i % 8 >= 5) << i;
}

TEST(Sentinels, StayOutOfEveryRangeAndMaskedProbabilitiesStayZero) {
  for (const float sentinel : {-INFINITY, -3.4e38F, -65504.0F, -10000.0F}) {
    for (const char* how : {"Where", "input", "constant"}) {
      for (const bool scores_from_weights : {false, true})
        check_masked_attention(sentinel, how, scores_from_weights);
    }
  }
}

TEST(Sentinels, ThatReachALayerAreLeftOutOfItsRangeButLargeDataIsNot) {
  Net net;
  const Graph graph = net.finish({net.dense(net.input({1, 4}), 2)});
  for (const char* method : {"minmax", "mse"}) {
    QuantizationOptions options;
    options.calib_method = method;
    const auto scale_for = [&](const std::vector<float>& values) {
      return scales_of(quantized_on(graph, {{Tensor::of({1, 4}, values)}}, options),
                       "QuantizeLinear")
          .at(0);
    };
    EXPECT_NEAR(scale_for({-10001.5F, -9999, 0.3F, 2.55F}), 0.01, 0.001);
    EXPECT_NEAR(scale_for({-3.4e38F, -INFINITY, 0.3F, 2.55F}), 0.01, 0.001);
    EXPECT_NEAR(scale_for({-20000, -9500, 7, 5500}), 100, 10);
  }
}

TEST(DeadChannels, KeepTheirBiasAndEveryScaleIsNormal) {
  Net net;
  const Graph graph = net.finish(
      {net.add("Conv", {net.input({1, 1, 2, 2}), net.floats({4, 1, 1, 1}, {1, 1e-12F, 0, 0}),
                        net.floats({4}, {0, 0.7F, -3, 0})})});
  for (const char* rule : {"max", "power2"}) {
    QuantizationOptions options;
    options.weight_scale = rule;
    const Graph qdq = quantized(graph, options);
    for (const float scale : scales_of(qdq, "DequantizeLinear"))
      EXPECT_TRUE(std::isnormal(scale) && scale > 0) << scale;
    EXPECT_THAT(float_ops(qdq), ElementsAre());
    const std::vector<float> y =
        run_plainly(realized(qdq), random_inputs(graph))[0].as_vector<float>();
    EXPECT_NEAR(y[4], 0.7, 1e-6);
    EXPECT_NEAR(y[8], -3, 1e-6);
    EXPECT_EQ(y[12], 0);
  }
}

TEST(EmptyRanges, AnActivationThatIsAlwaysZeroGetsAHarmlessScale) {
  Net net;
  Value* dead = net.relu(net.add(
      "Conv", {net.input({1, 1, 2, 2}), net.floats({1, 1, 1, 1}, {1}), net.floats({1}, {-9})}));
  const Graph graph = net.finish({net.conv(dead, 3)});
  QuantizationOptions options;
  options.calib_method = "kl";
  const auto [qdq, log] = quantized_with_log(graph, {random_inputs(graph)}, options);
  EXPECT_THAT(log, HasSubstr("'Relu0/Relu' was zero"));
  EXPECT_GT(worst_db(qdq, graph, random_inputs(graph)), 60);
}

TEST(EmptyRanges, ValuesThatAreNotFiniteAreSkippedAndCounted) {
  Net net;
  const Graph graph = net.finish({net.dense(net.input({5, 6}), 3)});
  Tensors spoiled = random_inputs(graph, 8);
  std::ranges::copy(std::array{NAN, INFINITY, NAN}, spoiled[0].mutable_values<float>().begin());
  const auto [qdq, log] = quantized_with_log(graph, {spoiled, random_inputs(graph)});
  EXPECT_THAT(log, HasSubstr("'x0' held 3 values that were NaN or infinite"));
  EXPECT_GT(worst_db(qdq, graph, random_inputs(graph)), 38);
}

TEST(Sharing, EachUseOfAWeightBiasTableOrConcatIsRight) {
  Net net;
  Value* x = net.input({1, 4, 5, 5});
  Value* weights = net.random({4, 4, 3, 3});
  Value* bias = net.random({4}, -0.01F, 0.01F);
  const auto shared_conv = [&](float size) {
    return net.add("Conv",
                   {net.add("Abs", {net.add("Mul", {x, net.scalar(size)})}), weights, bias});
  };
  Value* table = net.random({2, 9});
  Value* rows = net.add("Gather", {table, net.input({3}, DType::kS64)});
  Value* joined = net.add("Concat", {net.conv(x, 3), net.relu(net.conv(x, 2))}, {{"axis", 1}});
  const Graph graph = net.finish({shared_conv(1000), shared_conv(0.001F), rows,
                                  net.add("MatMul", {net.input({5, 2}), table}),
                                  net.conv(joined, 2), net.conv(joined, 3, 1)});
  EXPECT_GT(fidelity_db(graph), 34);
  EXPECT_EQ(run_plainly(realized(quantized(graph)), random_inputs(graph))[2],
            run_plainly(graph, random_inputs(graph))[2]);
}

TEST(Sharing, NewNamesMakeWayForTheUsers) {
  Net net;
  Value* x = net.graph.add_input("x", {DType::kF32, {2, 4}});
  Value* other = net.graph.add_input("x/scale", {DType::kF32, {2, 4}});
  net.graph.add_output("x/QuantizeLinear", net.dense(x, 3));
  net.graph.add_output("Gemm0/weights/codes", net.dense(other, 3));
  const Graph graph = net.finish({});
  const Graph qdq = through_a_file(quantized(graph));
  EXPECT_THAT(names_of(signature_of(qdq.inputs())), ElementsAre("x", "x/scale"));
  EXPECT_THAT(names_of(signature_of(qdq.outputs())),
              ElementsAre("x/QuantizeLinear", "Gemm0/weights/codes"));
  EXPECT_GT(fidelity_db(graph), 35);
}

TEST(Saturation, FullActivationsAgainstFullWeightsAreExact) {
  Net net;
  const Graph graph = net.finish({net.add(
      "MatMul", {net.input({1, 64}), net.floats({64, 16}, std::vector<float>(1024, 127))})});
  const Tensors full{Tensor::of({1, 64}, std::vector<float>(64, 255))};
  const Graph int8 = realized(quantized_on(graph, {full}));
  EXPECT_THAT(run_plainly(int8, full)[0].as_vector<float>(), ::testing::Each(64 * 255 * 127));
  expect_native_equals_reference(int8, target::find_target("host"));
}

TEST(Interface, NamesOrderTypesAndValuesSurvive) {
  Net net;
  Value* unused = net.input({3}, DType::kS32);
  Value* image = net.input({1, 2, 4, 4});
  Value* ids = net.input({2}, DType::kS64);
  Value* middle = net.relu(net.conv(image, 3));
  const Graph graph = net.finish(
      {net.conv(middle, 2), ids, middle, image, net.add("ArgMax", {net.add("Abs", {image})})});
  ASSERT_FALSE(unused->is_used());
  const Graph qdq = through_a_file(quantized(graph));
  for (const auto ports : {&Graph::inputs, &Graph::outputs}) {
    EXPECT_TRUE(
        std::ranges::equal((qdq.*ports)(), (graph.*ports)(), [](const Port& a, const Port& b) {
          return a.name == b.name && a.value->type == b.value->type;
        }));
  }
  const Tensors inputs = random_inputs(graph);
  const Tensors actual = run_plainly(realized(qdq), inputs);
  const Tensors expected = run_plainly(graph, inputs);
  for (const size_t untouched : {1, 3, 4}) EXPECT_EQ(actual[untouched], expected[untouched]);
  EXPECT_GT(fidelity_db(graph), 35);
  expect_native_equals_reference(realized(qdq), target::find_target("host"));
}

TEST(Axes, EachFilterOfAConvTransposeGetsItsOwnScale) {
  for (const int64_t groups : {1, 2, 4}) {
    Net net;
    const int64_t filters = groups == 4 ? 1 : 4 / groups;
    std::vector<float> sizes{1, 1000, 0.001F, 30};
    sizes.resize(filters);
    Value* weights =
        net.add("Mul", {net.random({4, filters, 2, 2}), net.floats({filters, 1, 1}, sizes)});
    Value* y =
        net.add("ConvTranspose", {net.input({1, 4, 3, 3}), weights, net.random({4}, -1e-3F, 1e-3F)},
                {{"group", groups}, {"strides", Ints{2, 2}}});
    Values channels;
    for (int64_t i = 0; i < 4; ++i)
      channels.push_back(net.add("Gather", {y, net.ints({i})}, {{"axis", 1}}));
    const Graph graph = net.finish(channels);
    EXPECT_THAT(float_ops(quantized(graph)), Not(Contains("ConvTranspose")));
    EXPECT_GT(fidelity_db(graph), 35) << groups;
  }
}

TEST(Axes, DenseLayersAndBiasesOfEveryForm) {
  Net net;
  Value* x = net.input({4, 4});
  Value* uneven = net.add("Mul", {net.random({4, 4}), net.floats({4}, {1, 100, 0.01F, 10})});
  Value* deep = net.add("MatMul", {net.add("Reshape", {x, net.ints({2, 2, 4})}), uneven});
  const Graph graph = net.finish({net.add("Gemm", {x, uneven, net.random({1, 4})}),
                                  net.add("Gemm", {x, net.random({4, 4}), net.floats({1}, {5})}),
                                  net.add("Gemm", {x, uneven, net.scalar(2)}, {{"transB", 1}}),
                                  net.relu(net.add("Add", {net.random({4}), deep}))});
  EXPECT_THAT(float_ops(quantized(graph)), ElementsAre());
  EXPECT_GT(fidelity_db(graph), 35);
}

TEST(Resizing, OnlyNearestPassesIntegersThrough) {
  for (const std::string mode : {"nearest", "linear", "cubic"}) {
    Net net;
    Value* large = net.add(
        "Resize", {net.conv(net.input({1, 2, 5, 5}), 3), nullptr, net.floats({4}, {1, 1, 2, 3})},
        {{"mode", mode}});
    const Graph graph = net.finish({net.conv(large, 2)});
    EXPECT_THAT(ops_of(realized(quantized(graph))),
                Contains(mode == "nearest" ? "Resize" : "quantc.IntResize"));
    EXPECT_GT(fidelity_db(graph), 36) << mode;
  }
}

TEST(SymmetricActivations, KeepTheirRelu) {
  Net net;
  const Graph graph = net.finish({net.dense(net.relu(net.dense(net.input({6, 9}), 12)), 4)});
  QuantizationOptions options;
  options.activations = "s8";
  EXPECT_THAT(ops_of(quantized(graph, options)), Contains("Relu"));
  EXPECT_GT(fidelity_db(graph, options), 33);
}

TEST(VaryingShapes, StatisticsIgnoreShapeAndOpenDimensionsStayOpen) {
  Net net;
  const Shape open{kUnknown, 3, kUnknown, kUnknown};
  const Graph graph = net.finish({net.conv(net.relu(net.conv(net.input(open), 6)), 2)});
  const auto sample = [&](const Shape& shape, float size) {
    return Tensors{*net.random(shape, -size, size)->constant()};
  };
  const Graph qdq = through_a_file(quantized_on(
      graph, {sample({1, 3, 9, 9}, 1), sample({2, 3, 14, 5}, 4), sample({1, 3, 4, 20}, 2)}));
  EXPECT_EQ(qdq.inputs()[0].value->shape(), open);
  const Tensors unseen = sample({3, 3, 6, 7}, 3);
  EXPECT_GT(sqnr_db(run_plainly(realized(passes::bind_shapes(qdq, shapes_of(unseen))), unseen)[0],
                    run_plainly(graph, unseen)[0]),
            35);
}

}  // namespace
}  // namespace quantc::testing
