#include "testing/onnx_text.h"

// QOperator forms become QDQ. Results are worked out by hand.

namespace quantc::testing {
namespace {

/// `x` is uint8 of `shape`. At the scale `half` and the zero point `z` it stands for 1, 2, 3, 4.
Graph qoperator_graph(const std::string& shape, const std::string& call) {
  return import_text(13, "(uint8[" + shape + R"(] x) => (y)
      <float half = {0.5}, float one = {1.0}, float fine = {0.00390625}, float[2] scales = {1.0, 2.0},
       uint8 z = {10}, uint8 z0 = {0}, int8 wz = {0}, int16 wide = {0}, int32[2] bias = {2, -4},
       int8[2,2] w = {1, 2, 0, 1}, int8[2,2,1] filters = {1, 2, 0, 1}, float[2] offsets = {0.5, 0.25}> {
      mask = Less(scales, limit)
      limit = Constant<value = float {1.5}>()
      y = )" + call + " }");
}

std::vector<float> qoperator_result(const Shape& shape, const std::string& call) {
  std::string extents = to_string(shape);
  std::ranges::replace(extents, 'x', ',');
  return first_result(qoperator_graph(extents, call),
                      {Tensor::of<uint8_t>(shape, {12, 14, 16, 18})});
}

TEST(QOperator, LayersScalePerChannelAndAddTheirBiasInSteps) {
  // (1 + 2 * 3) + 2 * 0.5 and (2 + 2 * 4) + 1; then 2 * 3 - 4 and 2 * 4 - 4.
  const std::string conv = "(x, half, z, filters, scales, wz, one, z, bias)";
  EXPECT_THAT(qoperator_result({1, 2, 2}, "QLinearConv" + conv), ElementsAre(18, 21, 12, 14));
  EXPECT_THAT(qoperator_result({1, 2, 2}, "com.microsoft.QLinearConv<channels_last = 1>" + conv),
              ElementsAre(16, 10, 22, 14));
  EXPECT_THAT(qoperator_result({2, 2}, "QLinearMatMul(x, half, z, w, scales, wz, one, z)"),
              ElementsAre(11, 18, 13, 30));
  EXPECT_THAT(
      qoperator_result({2, 2},
                       "com.microsoft.QGemm<transB = 1>(x, half, z, w, scales, wz, bias, one, z)"),
      ElementsAre(16, 10, 22, 14));
  EXPECT_THAT(
      qoperator_result({2, 2}, "com.microsoft.QGemm<alpha = 2.0>(x, half, z, w, scales, wz, bias)"),
      ElementsAre(4, 8, 8, 32));
}

TEST(QOperator, OtherOperatorsRunBetweenADequantizeAndAQuantize) {
  const auto result = [](const std::string& call) {
    return qoperator_result({1, 2, 2}, "com.microsoft.QLinear" + call);
  };
  EXPECT_THAT(result("Add(x, half, z, x, one, z, one)"), ElementsAre(3, 6, 9, 12));
  EXPECT_THAT(result("Mul(x, half, z, x, one, z, one, z)"), ElementsAre(12, 18, 28, 42));
  EXPECT_THAT(result("Concat<axis = 2>(one, z0, x, half, z, x, one, z)"),
              ElementsAre(1, 2, 2, 4, 3, 4, 6, 8));
  EXPECT_THAT(result("Where(mask, x, half, z, x, one, z, one, z0)"), ElementsAre(1, 4, 3, 8));
  EXPECT_THAT(result("AveragePool<kernel_shape = [2]>(x, half, z, half, z0)"), ElementsAre(3, 7));
  EXPECT_THAT(result("GlobalAveragePool<channels_last = 1>(x, half, z, half, z0)"),
              ElementsAre(4, 6));
  EXPECT_THAT(result("LeakyRelu<alpha = 0.5>(x, half, z, one, z)"), ElementsAre(11, 12, 13, 14));
  EXPECT_THAT(result("Sigmoid(x, half, z, fine, z0)"), ElementsAre(187, 225, 244, 251));
  EXPECT_THAT(result("Softmax<axis = 2, opset = 13>(x, half, z, fine, z0)"),
              ElementsAre(69, 187, 69, 187));
  EXPECT_THAT(result("Softmax<axis = 1, opset = 11>(x, half, z, fine, z0)"),
              ElementsAre(8, 22, 61, 165));
}

TEST(QOperator, FusedDynamicFormsAreSpelledOut) {
  EXPECT_THAT(qoperator_result(
                  {2, 2}, "com.microsoft.MatMulIntegerToFloat(x, w, half, scales, z, wz, offsets)"),
              ElementsAre(1.5F, 8.25F, 3.5F, 20.25F));
  const Graph graph =
      import_text(13, R"((float[1,2] x) => (y) <int8[2,1] w = {3, 1}, float half = {0.5}> {
    y = com.microsoft.DynamicQuantizeMatMul(x, w, half) })");
  EXPECT_THAT(ops_of(graph),
              ElementsAre("DynamicQuantizeLinear", "MatMulInteger", "Cast", "Mul", "Mul"));
  // The range is 255, so the scale is 1 and both round to whole numbers.
  EXPECT_THAT(first_result(graph, {Tensor::of<float>({1, 2}, {-5.25F, 249.75F})}),
              ElementsAre(117.5F));
}

TEST(QOperator, ContribConversionsAreTheStandardOnes) {
  EXPECT_THAT(qoperator_result({4}, "com.microsoft.DequantizeLinear(x, half, z)"),
              ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(qoperator_result({4}, R"(com.microsoft.DequantizeLinear(q, fine, wide)
      q = com.microsoft.QuantizeLinear(minus, fine, wide)
      minus = Neg(scales))"),
              ElementsAre(-1, -2));
}

}  // namespace
}  // namespace quantc::testing
