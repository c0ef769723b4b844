#include <cmath>

#include "ops/fold.h"
#include "ops/resize.h"
#include "testing/onnx_text.h"

// What ONNX's own cases leave out.

namespace quantc::testing {
namespace {

TEST(OperatorValues, RunTimeIndicesCountFromEitherEndAndNoFurther) {
  for (const char* op : {"Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"}) {
    Net net;
    const bool scatters = op[0] == 'S';
    Values inputs{net.input({3}), net.input({1}, DType::kS64)};
    if (scatters) inputs.push_back(op[7] == 'N' ? net.scalar(9) : net.floats({1}, {9}));
    const Graph graph = net.finish({net.add(op, inputs)});
    const auto first_at = [&](int64_t index) {
      return first_result(graph, {counting({3}), Tensor::list(Ints{index})})[0];
    };
    EXPECT_EQ(first_at(-3), scatters ? 9 : 1) << op;
    for (const int64_t index : {int64_t{3}, int64_t{-4}, INT64_MIN})
      expect_error(ErrorKind::kInput, {op, "out of range"}, [&] { first_at(index); });
  }
}

TEST(OperatorValues, DataMovementKeepsEightBitValues) {
  const Tensor x = Tensor::list<int8_t>({-128, 1, 127});
  const auto list = [](const Ints& values) { return Tensor::list(values); };
  const auto quantized = [](const Tensor& result) {
    const auto values = result.values<int8_t>();
    return Ints(values.begin(), values.end());
  };
  EXPECT_THAT(quantized(evaluate_once("Pad", {x, list({1, -1}), Tensor::scalar<int8_t>(5)})),
              ElementsAre(5, -128, 1));
  EXPECT_THAT(quantized(evaluate_once("Pad", {x, list({0, 4})}, {{"mode", "reflect"}})),
              ElementsAre(-128, 1, 127, 1, -128, 1, 127));
  EXPECT_THAT(
      quantized(evaluate_once("Slice", {x, list({-1}), list({INT64_MIN}), list({0}), list({-2})})),
      ElementsAre(127, -128));
  EXPECT_THAT(
      quantized(evaluate_once("Resize", {x, Tensor::list<float>({}), Tensor::list<float>({2})})),
      ElementsAre(-128, -128, 1, 1, 127, 127));
  EXPECT_THAT(quantized(evaluate_once("Expand", {x, list({2, 1})})),
              ElementsAre(-128, 1, 127, -128, 1, 127));
}

TEST(OperatorValues, IntegerArithmeticNeverTraps) {
  const Tensor a = Tensor::list<int64_t>({INT64_MIN, 7, -7});
  const Tensor b = Tensor::list<int64_t>({-1, 0, 2});
  EXPECT_THAT(evaluate_once("Div", {a, b}).as_vector<int64_t>(), ElementsAre(INT64_MIN, 0, -3));
  EXPECT_THAT(evaluate_once("Mod", {a, b}).as_vector<int64_t>(), ElementsAre(0, 0, 1));
  EXPECT_THAT(evaluate_once("Pow", {a, b}).as_vector<int64_t>(), ElementsAre(0, 1, 49));
  const Graph graph = import_text(
      17, "(int64[3] x) => (a, b, c, d) { a = Abs(x)  b = Neg(x)  c = Sign(x)  d = Relu(x) }");
  expect_identical(run_everywhere(graph, {b}),
                   {Tensor::list<int64_t>({1, 0, 2}), Tensor::list<int64_t>({1, 0, -2}),
                    Tensor::list<int64_t>({-1, 0, 1}), Tensor::list<int64_t>({0, 0, 2})});
}

TEST(OperatorValues, CumSumAndLogSumExp) {
  const Tensor x = counting({2, 3});
  const Tensor axis = Tensor::scalar<int64_t>(-1);
  EXPECT_THAT(evaluate_once("CumSum", {x, axis}).as_vector<float>(),
              ElementsAre(1, 3, 6, 4, 9, 15));
  EXPECT_THAT(
      evaluate_once("CumSum", {x, axis}, {{"exclusive", 1}, {"reverse", 1}}).as_vector<float>(),
      ElementsAre(5, 3, 0, 11, 6, 0));
  const Tensor large = Tensor::list<float>({-INFINITY, 1000, 1000});
  EXPECT_THAT(evaluate_once("ReduceLogSumExp", {large}).as_vector<float>(),
              are_near({1000.6931F}, 1e-3F));
}

TEST(OperatorValues, Einsum) {
  const auto result = [](const std::string& equation, const Tensors& inputs) {
    return evaluate_once("Einsum", inputs, {{"equation", equation}});
  };
  const Tensor square = counting({2, 2});
  const Tensor pair = counting({2});
  expect_identical(
      {result("ji", {square}), result("ij->i", {square}), result("i,i", {pair, pair}),
       result("i,j->ji", {pair, counting({3})}),
       result("...j, kj -> ...k", {counting({2, 1, 2}), square}),
       result("bi,bi->b", {square, square}), result("i,ij,j", {pair, square, pair})},
      {Tensor::of<float>({2, 2}, {1, 3, 2, 4}), Tensor::list<float>({3, 7}), Tensor::scalar(5.0F),
       Tensor::of<float>({3, 2}, {1, 2, 2, 4, 3, 6}), Tensor::of<float>({2, 1, 2}, {5, 11, 11, 25}),
       Tensor::list<float>({5, 25}), Tensor::scalar(27.0F)});
  expect_error(ErrorKind::kInput, {"Einsum", "rank 2"}, [&] { result("ijk", {square}); });
}

/// A transposed convolution is the adjoint of the convolution with the same weights.
TEST(OperatorValues, ConvTransposeWithGroupsStridesAndDilations) {
  Net net;
  const Attributes window{
      {"group", 2}, {"strides", Ints{2, 3}}, {"dilations", Ints{2, 1}}, {"pads", Ints{1, 0, 2, 1}}};
  Attributes transposed = window;
  transposed.set("output_padding", Ints{1, 2});
  Value* weights = net.random({6, 11, 3, 2});
  Value* small = net.input({2, 6, 5, 4});
  Value* spread = net.add("ConvTranspose", {small, weights}, transposed);
  ASSERT_EQ(to_string(spread->shape()), "2x22x11x12");
  Value* large = net.input(spread->shape());
  const auto dot = [&](Value* a, Value* b) {
    return net.add("ReduceSum", {net.add("Mul", {a, b})});
  };
  const Graph graph =
      net.finish({dot(spread, large), dot(net.add("Conv", {large, weights}, window), small)});
  const Tensors results = run_plainly(graph, random_inputs(graph));
  expect_close({results[0]}, {results[1]}, 1e-4F);
}

TEST(OperatorValues, ResizeAxesStayWithinTheInput) {
  Net net;
  const Value* y = net.add("Resize", {net.input({3, 2}), nullptr, net.floats({2}, {1, 2})},
                           {{"mode", "linear"}});
  const kernels::ResizeSettings settings = resize_settings(*y->producer());
  EXPECT_EQ(kernels::ResizeAxis(settings, 0, 3, 3).taps(), 1);
  const kernels::ResizeAxis columns(settings, 1, 2, 4);
  EXPECT_THAT(columns.at(0).sources, ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(columns.at(1).sources, ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(columns.at(3).sources, ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(columns.at(0).weights, ElementsAre(0.25F, 0.75F, 0, 0));
  EXPECT_THAT(columns.at(3).weights, ElementsAre(0.75F, 0.25F, 0, 0));
}

}  // namespace
}  // namespace quantc::testing
