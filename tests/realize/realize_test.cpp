#include "realize/realize.h"

#include <cmath>

#include "execute/metrics.h"
#include "testing/sweep_net.h"

// The arithmetic contract, on values worked out by hand.

namespace quantc::testing {
namespace {

constexpr qdq::Quantization kUnit{DType::kS8, 1, 0};

Tensor quantized(DType dtype, const Shape& shape, const Ints& values) {
  return Tensor::from_integers({dtype, shape}, values);
}

Ints run_integer(const Graph& graph, const Tensors& inputs) {
  Graph int8 = graph.clone();
  EXPECT_TRUE(realize::realize(int8).exact());
  return run_plainly(int8, inputs)[0].as_vector<int64_t>();
}

std::string reason_for_float(Graph graph) {
  const Tensors inputs = random_inputs(graph);
  const Tensors expected = run_plainly(graph, inputs);
  const Coverage coverage = realize::realize(graph);
  expect_close(run_plainly(graph, inputs), expected);
  return coverage.float_nodes.at(0).reason;
}

TEST(Realize, QuantizingRoundsToEvenThenAddsTheZeroPointAndClamps) {
  QdqNet net;
  const Graph graph = net.finish({net.quantize(net.input({8}), {DType::kU8, 2, 3})});
  const Tensor x = Tensor::list<float>({1, 3, 5, -1, -100, 1e30F, NAN, -INFINITY});
  EXPECT_THAT(run_integer(graph, {x}), ElementsAre(3, 5, 5, 3, 0, 255, 3, 0));
  EXPECT_THAT(run_plainly(graph, {x})[0].as_vector<int>(), ElementsAre(3, 5, 5, 3, 0, 255, 3, 0));
}

TEST(Realize, ALayerAddsBiasAndResidualAheadOfItsOneRounding) {
  QdqNet net;
  Value* x = net.quantized_input({4, 1}, {DType::kU8, 0.5F, 10});
  Value* residual = net.quantized_input({4, 1}, {DType::kS8, 0.25F, -1});
  Value* sum = net.add(
      "Gemm", {x, net.stored({1, 1}, {3}, kUnit), net.stored({1}, {2}, {DType::kS32, 0.5F, 0})});
  const Graph graph =
      net.finish({net.quantize(net.relu(net.add("Add", {residual, sum})), {DType::kU8, 1, 7})});
  // (3 (x - 10) + 2) / 2 + (r + 1) / 4 is 2.5, 2.75, -14 and 368.5.
  EXPECT_THAT(run_integer(graph, {quantized(DType::kU8, {4, 1}, {11, 11, 0, 255}),
                                  quantized(DType::kS8, {4, 1}, {-1, 0, -1, -1})}),
              ElementsAre(9, 10, 7, 255));
}

TEST(Realize, AcceptsWeightZeroPointsAndBiasesInOtherForms) {
  QdqNet net;
  Value* weights = net.stored({2, 1}, {255, 0}, {DType::kU8, 1, 5});
  Value* product = net.add("Gemm", {net.quantized_input({1, 2}, kUnit), weights,
                                    net.stored({1}, {7}, {DType::kS32, 0.5F, 0})});
  const Graph graph = net.finish({net.add("Add", {product, net.scalar(0.5F)})});
  EXPECT_THAT(run_integer(graph, {quantized(DType::kS8, {1, 2}, {-128, 2})}),
              ElementsAre(-128 * 250 - 10 + 4));
}

TEST(Realize, AveragesRoundAndCountOnlyWhatTheyShould) {
  for (const int count_padding : {0, 1}) {
    QdqNet net;
    Value* mean = net.add(
        "AveragePool", {net.quantized_input({1, 1, 3}, {DType::kU8, 1, 10})},
        {{"kernel_shape", Ints{2}}, {"pads", Ints{1, 0}}, {"count_include_pad", count_padding}});
    EXPECT_THAT(run_integer(net.finish({net.quantize(mean, kUnit)}),
                            {quantized(DType::kU8, {1, 1, 3}, {14, 13, 0})}),
                ElementsAre(count_padding != 0 ? 2 : 4, 4, -4));
  }
}

TEST(Realize, ProvesFromTheWeightsThatSumsFit) {
  const auto layer_with_bias = [](int64_t bias) {
    QdqNet net;
    return net.finish({net.add("Gemm", {net.quantized_input({1, 2}, {DType::kU8, 1, 0}),
                                        net.stored({2, 1}, {127, -1}, kUnit),
                                        net.stored({1}, {bias}, {DType::kS32, 1, 0})})});
  };
  EXPECT_THAT(run_integer(layer_with_bias(INT32_MAX - 255 * 127),
                          {quantized(DType::kU8, {1, 2}, {255, 0})}),
              ElementsAre(int64_t{1} << 31));
  // A bias that leaves the sums no room is added in float.
  EXPECT_THAT(run_integer(layer_with_bias(INT32_MAX), {quantized(DType::kU8, {1, 2}, {128, 128})}),
              ElementsAre((int64_t{1} << 31) + 128 * 126));
  EXPECT_THAT(
      run_integer(layer_with_bias(INT32_MIN), {quantized(DType::kU8, {1, 2}, {1, 127 + 128})}),
      ElementsAre(int64_t{INT32_MIN}));
  constexpr int64_t kTooLong = INT32_MAX / (255 * 127) + 1;
  QdqNet net;
  Value* sum = net.add("Gemm", {net.quantized_input({1, kTooLong}, {DType::kU8, 1, 0}),
                                net.stored({kTooLong, 1}, Ints(kTooLong, 127), kUnit)});
  EXPECT_THAT(reason_for_float(net.finish({sum})), HasSubstr("overflow"));
}

TEST(Realize, WhatItCannotRewriteStillRunsAndSaysWhy) {
  const auto reason = [](const std::function<Value*(QdqNet&)>& build) {
    QdqNet net;
    Value* output = build(net);
    return reason_for_float(net.finish({output}));
  };
  EXPECT_THAT(reason([](QdqNet& n) {
                return n.dense(n.quantized_input({1, 2}, kUnit), 2);
              }),
              HasSubstr("weights are not quantized"));
  EXPECT_THAT(reason([](QdqNet& n) {
                return n.add("MatMul", {n.input({1, 1}), n.stored({1, 1}, {2}, kUnit)});
              }),
              HasSubstr("data is not quantized"));
  EXPECT_THAT(reason([](QdqNet& n) {
                Value* by_input = n.add("DequantizeLinear",
                                        {n.constant(quantized(DType::kS8, {2, 2}, {1, 2, 3, 4})),
                                         n.floats({2}, {1, 9})},
                                        {{"axis", 0}});
                return n.add("MatMul", {n.quantized_input({1, 2}, kUnit), by_input});
              }),
              HasSubstr("per output channel"));
  EXPECT_THAT(reason([](QdqNet& n) {
                return n.add("MatMul", {n.quantized_input({1, 40000}, kUnit),
                                        n.quantized_input({40000, 1}, kUnit)});
              }),
              HasSubstr("overflow"));
}

TEST(Realize, SumsAndProductsBroadcastAndRoundOnce) {
  const auto apply = [](const std::string& op) {
    QdqNet net;
    Value* a = net.quantized_input({2, 2}, {DType::kU8, 0.5F, 10});
    Value* b = net.quantized_input({2, 1}, {DType::kS8, 0.25F, -1});
    // The operands are {0.5, 4; -5, 122.5} and {2; -3}.
    return run_integer(
        net.finish({net.quantize(net.add(op, {a, b}), kUnit)}),
        {quantized(DType::kU8, {2, 2}, {11, 18, 0, 255}), quantized(DType::kS8, {2, 1}, {7, -13})});
  };
  EXPECT_THAT(apply("Add"), ElementsAre(2, 6, -8, 120));
  EXPECT_THAT(apply("Sub"), ElementsAre(-2, 2, -2, 126));
  EXPECT_THAT(apply("Mul"), ElementsAre(1, 8, 15, -128));
}

TEST(Realize, AProductOfActivationsCancelsBothZeroPoints) {
  QdqNet net;
  Value* a = net.quantized_input({1, 2}, {DType::kU8, 0.5F, 10});
  Value* b = net.quantized_input({2, 2}, {DType::kS8, 2, -3});
  const Graph graph = net.finish({net.add("Mul", {net.add("MatMul", {a, b}), net.scalar(-2)})});
  EXPECT_THAT(run_integer(graph, {quantized(DType::kU8, {1, 2}, {255, 0}),
                                  quantized(DType::kS8, {2, 2}, {127, -3, -128, -2})}),
              ElementsAre(-2 * (245 * 130 + 10 * 125), 20));
}

TEST(Realize, ARunOfPointwiseOperatorsAndTheirRoundingsIsOneTable) {
  QdqNet net;
  Value* x = net.quantized_input({256}, {DType::kS8, 0.05F, 3});
  Value* gate = net.rounded(net.add("Sigmoid", {x}), {DType::kU8, 1.0F / 255, 0});
  const Graph graph = net.finish({net.quantize(
      net.add("Mul", {net.add("Mul", {x, gate}), net.scalar(-1.5F)}), {DType::kU8, 0.04F, 240})});
  Ints every(256);
  std::iota(every.begin(), every.end(), -128);
  const Tensors inputs{quantized(DType::kS8, {256}, every)};
  EXPECT_THAT(ops_of(realized(graph)), ElementsAre("quantc.IntTable"));
  expect_identical(run_plainly(realized(graph), inputs), run_plainly(graph, inputs));
}

TEST(Realize, RoundingMovesPastWhateverOnlyMovesElements) {
  QdqNet net;
  Value* x = net.add("Transpose", {net.quantized_input({1, 4, 4, 2}, kUnit)},
                     {{"perm", Ints{0, 3, 1, 2}}});
  Value* y = net.add("Conv", {x, net.stored({2, 2, 1, 1}, {1, 2, 3, -4}, {DType::kS8, 0.125F, 0})});
  Value* pooled = net.add("MaxPool", {net.relu(y)}, {{"kernel_shape", Ints{2, 2}}});
  Value* padded = net.add("Pad", {pooled, net.ints({0, 0, 0, 1, 0, 0, 1, 0})});
  const Graph graph =
      net.finish({net.quantize(net.add("Concat", {padded, x}, {{"axis", 1}}), {DType::kU8, 1, 9})});
  EXPECT_THAT(ops_of(realized(graph)),
              ::testing::UnorderedElementsAre("Transpose", "quantc.IntConv", "MaxPool", "Pad",
                                              "quantc.IntTable", "Concat"));
  expect_identical(run_plainly(realized(graph), random_inputs(graph)),
                   run_plainly(graph, random_inputs(graph)));
}

TEST(Realize, WrittenOutActivationsAreCloseToTheTrueOnes) {
  Ints every(256);
  std::iota(every.begin(), every.end(), -128);
  for (const float scale : {0.02F, 0.1F, 3.0F}) {
    for (const auto& [op, attributes] : std::vector<std::pair<std::string, Attributes>>{
             {"LeakyRelu", {{"alpha", 0.3F}}},
             {"HardSigmoid", {}},
             {"HardSwish", {}},
             {"Sigmoid", {}},
             {"Swish", {{"alpha", 1.7F}}},
             {"Gelu", {}},
             {"Gelu", {{"approximate", std::string("tanh")}}}}) {
      QdqNet net;
      Value* x = net.add("MatMul", {net.quantized_input({256, 1}, {DType::kS8, scale, 0}),
                                    net.stored({1, 1}, {1}, kUnit)});
      const Graph graph = net.finish({net.add(op, {x}, attributes)});
      const Tensors inputs{quantized(DType::kS8, {256, 1}, every)};
      EXPECT_THAT(ops_of(realized(graph)), ElementsAre("quantc.IntDense"));
      EXPECT_THAT(run_plainly(realized(graph), inputs)[0].as_vector<float>(),
                  ::testing::Pointwise(::testing::FloatNear(3e-5F),
                                       run_plainly(graph, inputs)[0].as_vector<float>()))
          << op;
    }
  }
}

/// The sweeps hold the kernels to the reference; this holds the reference to the file's meaning.
TEST(Realize, EveryIntegerOperatorIsWithinOneStepOfItsFloatForm) {
  SweepNet net(5);
  add_operator_cases(net, 300);
  const Graph graph = net.finish(net.outputs);
  const Tensors inputs = random_inputs(graph);
  const Tensors expected = run_plainly(graph, inputs);
  const Tensors actual = run_plainly(realized(graph), inputs);
  for (size_t i = 0; i < actual.size(); ++i) {
    SCOPED_TRACE(graph.outputs()[i].value->name());
    if (actual[i].dtype() == DType::kF32) {
      expect_close({actual[i]}, {expected[i]}, 2e-4F);
    } else {
      EXPECT_LE(execute::compare(actual[i], expected[i], 0, 0).max_difference, 1);
    }
  }
}

}  // namespace
}  // namespace quantc::testing
