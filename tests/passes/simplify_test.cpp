#include "passes/simplify.h"

#include <cmath>

#include "ops/operator.h"
#include "passes/fold_constant.h"
#include "quantize/write/workarounds.h"
#include "testing/graphs.h"

namespace quantc::testing {
namespace {

/// Checks that the values survive, and returns the operators left.
Ops after_simplify(const Graph& graph) {
  Graph simpler = graph.clone();
  passes::simplify(simpler);
  verify_types(simpler);
  expect_close(run_plainly(simpler, random_inputs(graph)),
               run_plainly(graph, random_inputs(graph)));
  return ops_of(simpler);
}

/// Simplifies and folds, checks the result for `input`, and returns the operators left.
Ops expect_values(Graph graph, const Tensor& input, const std::vector<float>& expected) {
  passes::simplify(graph);
  passes::fold_constant(graph);
  expect_close(run_plainly(graph, {input}), {Tensor::of(input.shape(), expected)});
  return ops_of(graph);
}

TEST(Simplify, BatchNormBecomesAMulAndAnAdd) {
  Net net;
  Value* y = net.add("BatchNormalization",
                     {net.input({1, 2, 1}), net.floats({2}, {2, -3}), net.floats({2}, {1, 0}),
                      net.floats({2}, {4, 1}), net.floats({2}, {3, 8})},
                     {{"epsilon", 1.0F}});
  EXPECT_THAT(expect_values(net.finish({y}), Tensor::of<float>({1, 2, 1}, {10, 5}), {7, -4}),
              ElementsAre("Mul", "Add"));
}

TEST(Simplify, GroupNormUsesEachGroupsOwnStatistics) {
  Net net;
  Value* y =
      net.add("GroupNormalization",
              {net.input({1, 4, 1}), net.floats({4}, {1, 2, 3, 4}), net.floats({4}, {0, 0, 0, 10})},
              {{"num_groups", 2}, {"epsilon", 0.0F}});
  EXPECT_THAT(
      expect_values(net.finish({y}), Tensor::of<float>({1, 4, 1}, {1, 3, 50, 10}), {-1, 2, 3, 6}),
      ::testing::Contains("ReduceMean"));
}

TEST(Simplify, L2NormLeavesAZeroVectorZero) {
  Net net;
  const Graph graph = net.finish({net.add("LpNormalization", {net.input({2, 2})})});
  EXPECT_THAT(
      expect_values(graph.clone(), Tensor::of<float>({2, 2}, {3, -4, 0, 0}), {0.6F, -0.8F, 0, 0}),
      ::testing::Contains("ReduceSum"));
}

TEST(Simplify, DropsIdentities) {
  Net net;
  Value* y = net.relu(net.add("Identity", {net.add("Dropout", {net.input({2, 3})})}));
  y = net.add("Mul", {net.add("Add", {net.relu(y), net.floats({3}, {0, 0, 0})}), net.scalar(1)});
  y = net.add("Cast", {net.add("Clip", {y, net.scalar(-1)})}, {{"to", 1}});
  EXPECT_THAT(after_simplify(net.finish({y})), ElementsAre("Relu"));
}

TEST(Simplify, ScalesTheProductOfAttentionInsteadOfItsFactors) {
  Net net;
  const auto scaled_heads = [&](const Ints& order) {
    Value* heads = net.add("Transpose", {net.input({1, 5, 2, 4})}, {{"perm", order}});
    return net.add("Mul", {heads, net.scalar(0.7F)});
  };
  Value* y = net.add("MatMul", {scaled_heads({0, 2, 1, 3}), scaled_heads({0, 2, 3, 1})});
  EXPECT_THAT(after_simplify(net.finish({y})),
              ElementsAre("Transpose", "Transpose", "MatMul", "Mul"));

  Net late;
  Value* keys = late.add("Mul", {late.input({5, 4}), late.scalar(0.7F)});
  y = late.add("MatMul", {late.input({3, 4}), late.add("Transpose", {keys})});
  EXPECT_THAT(after_simplify(late.finish({y})), ElementsAre("Transpose", "MatMul", "Mul"));
}

TEST(Simplify, KeepsAZeroThatBroadcastsAndAClipThatBites) {
  Net net;
  Value* y = net.add("Add", {net.input({3}), net.floats({2, 1}, {0, 0})});
  y = net.add("Clip", {net.relu(y), nullptr, net.scalar(0.5F)});
  EXPECT_THAT(after_simplify(net.finish({y})), ElementsAre("Add", "Clip"));
}

TEST(Simplify, MergesConstantArithmeticWhateverTheOperandOrder) {
  Net net;
  Value* x = net.input({2, 3});
  Value* y =
      net.add("Sub", {net.add("Mul", {net.random({3}), net.add("Add", {x, x})}), net.random({3})});
  y = net.add("Add", {net.random({3}), net.add("Div", {y, net.random({3}, 1, 2)})});
  EXPECT_THAT(after_simplify(net.finish({y})), ElementsAre("Mul", "Add"));
}

TEST(Simplify, LeavesArithmeticThatIsSharedOrWouldNotBeFinite) {
  Net net;
  Value* x = net.input({2});
  Value* shared = net.add("Mul", {x, net.scalar(2)});
  Value* masked =
      net.add("Mul", {net.add("Add", {x, net.floats({2}, {0, -3e38F})}), net.scalar(8)});
  const Graph graph = net.finish({shared, net.add("Mul", {shared, net.scalar(3)}), masked,
                                  net.add("Div", {x, net.scalar(0)})});
  EXPECT_THAT(after_simplify(graph), ElementsAre("Mul", "Add", "Mul", "Mul", "Div"));
}

TEST(Simplify, MergesReshapesTransposesAndCasts) {
  Net net;
  Value* x = net.input({kUnknown, 3, 4});
  Value* reshaped = net.add("Unsqueeze", {net.add("Flatten", {x}), net.ints({1})});
  Value* once = net.add("Transpose", {x}, {{"perm", Ints{1, 2, 0}}});
  Value* twice = net.add("Transpose", {once}, {{"perm", Ints{1, 0, 2}}});
  Value* undone = net.add("Transpose", {once}, {{"perm", Ints{2, 0, 1}}});
  Value* widened =
      net.add("Cast", {net.add("Cast", {net.input({5}, DType::kU8)}, {{"to", 7}})}, {{"to", 1}});
  Value* truncated = net.add("Cast", {net.add("Cast", {x}, {{"to", 6}})}, {{"to", 1}});
  EXPECT_THAT(after_simplify(net.finish({reshaped, twice, undone, widened, truncated})),
              ElementsAre("Reshape", "Transpose", "Cast", "Cast", "Cast"));
}

TEST(Simplify, ASpatialMeanIsAGlobalPoolAndGemmLosesItsFactors) {
  Net net;
  Value* mean =
      net.add("ReduceMean", {net.input({2, 3, 4, 5})}, {{"axes", Ints{-1, -2}}, {"keepdims", 0}});
  Graph graph = net.finish({net.add("Gemm", {mean, net.random({3, 2}), net.random({2})},
                                    {{"alpha", 2.0F}, {"beta", 0.5F}})});
  EXPECT_THAT(after_simplify(graph), ElementsAre("GlobalAveragePool", "Flatten", "Gemm"));
  passes::simplify(graph);
  EXPECT_TRUE(graph.nodes().back().attributes.entries().empty());
}

TEST(Simplify, UndoesTheFormOfACubicResizeThatOnnxRuntimeNeeds) {
  Net net;
  Value* x = net.input({2, 3, 4, 5});
  const Attributes cubic{{"mode", std::string("cubic")}};
  Graph graph = net.finish({net.add("Resize", {x, nullptr, nullptr, net.ints({2, 3, 7, 9})}, cubic),
                            net.add("Resize", {x, nullptr, net.floats({4}, {1, 1, 2, 2})}, cubic)});
  const Tensors inputs = random_inputs(graph);
  const Tensors expected = run_plainly(graph, inputs);
  quantization::work_around_onnxruntime(graph);
  ASSERT_THAT(ops_of(graph), ::testing::Contains("Reshape"));
  run_all_passes(graph);
  EXPECT_THAT(ops_of(graph), ElementsAre("Resize", "Resize"));
  expect_identical(run_plainly(graph, inputs), expected);
}

}  // namespace
}  // namespace quantc::testing
