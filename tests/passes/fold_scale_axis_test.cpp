#include "passes/fold_scale_axis.h"

#include "ops/operator.h"
#include "testing/graphs.h"

namespace quantc::testing {
namespace {

class FoldScaleAxis : public ::testing::Test {
 protected:
  Value* times(Value* value, const std::vector<float>& factors = {2, 0.5F, 1.5F, 3}) {
    return net.add("Mul", {value, net.floats({4, 1, 1}, factors)});
  }
  Value* plus_channels(Value* value) { return net.add("Add", {value, net.random({1, 4, 1, 1})}); }

  /// Checks that the values survive, and returns the operators left.
  Ops folded(const Values& outputs, void (*pass)(Graph&) = passes::fold_scale_axis) {
    const Graph graph = net.finish(outputs);
    Graph result = graph.clone();
    pass(result);
    verify_types(result);
    expect_close(run_plainly(result, random_inputs(graph)),
                 run_plainly(graph, random_inputs(graph)));
    return ops_of(result);
  }

  Net net;
  Value* x = net.input({2, 4, 5, 4});
};

TEST_F(FoldScaleAxis, BatchNormVanishesIntoEveryKindOfLayer) {
  Value* y = net.batch_norm(net.conv(x, 4));
  y = net.batch_norm(net.conv(net.relu(y), 4, 3, {{"group", 4}}));
  y = net.batch_norm(net.add("Conv", {y, net.random({6, 2, 1, 1})}, {{"group", 2}}));
  y = net.batch_norm(net.dense(net.add("Flatten", {y}), 5));
  y = net.batch_norm(net.add("Gemm", {y, net.random({5, 5}), net.random({1})}));
  EXPECT_THAT(folded({y}, run_all_passes),
              ElementsAre("Conv", "Relu", "Conv", "Conv", "Flatten", "Gemm", "Gemm"));
}

TEST_F(FoldScaleAxis, BackwardCrossesReluBiasAndSums) {
  Value* left = net.add("LeakyRelu", {net.conv(x, 4)});
  Value* right = plus_channels(net.relu(net.conv(x, 4)));
  EXPECT_THAT(folded({times(net.add("Sub", {left, right}), {2, 0, 1, 3})}),
              ElementsAre("Conv", "LeakyRelu", "Conv", "Relu", "Add", "Sub"));
}

TEST_F(FoldScaleAxis, ANegativeFactorCrossesNoReluOnEitherBranch) {
  const std::vector<float> factors{1, -2, 1, 1};
  Value* on_right = times(net.add("Add", {net.conv(x, 4), net.relu(net.conv(x, 4))}), factors);
  Value* on_left = times(net.add("Add", {net.relu(net.conv(x, 4)), net.conv(x, 4)}), factors);
  Value* ahead = net.conv(net.relu(times(x, factors)), 2);
  Value* direct = times(net.conv(x, 4), factors);
  EXPECT_EQ(std::ranges::count(folded({on_right, on_left, ahead, direct}), "Mul"), 3);
}

TEST_F(FoldScaleAxis, BackwardStopsAtSharedValuesAndOtherAxes) {
  Value* shared = net.conv(x, 4);
  Value* along_width = net.add("Mul", {net.conv(x, 4), net.random({4})});
  Value* with_input = times(net.add("Add", {net.conv(x, 4), x}));
  Value* clipped = times(net.add("Clip", {net.conv(x, 4), net.scalar(0), net.scalar(1)}));
  EXPECT_EQ(
      std::ranges::count(folded({shared, times(shared), along_width, with_input, clipped}), "Mul"),
      4);
}

TEST_F(FoldScaleAxis, SharedWeightsGetACopyEach) {
  Value* weights = net.random({4, 4, 1, 1});
  const auto conv = [&] { return net.add("Conv", {x, weights}); };
  EXPECT_THAT(folded({times(conv()), times(conv(), {5, 6, 7, 8}), conv()}),
              ElementsAre("Conv", "Conv", "Conv"));
}

TEST_F(FoldScaleAxis, ForwardReachesEveryReader) {
  Value* y = net.relu(plus_channels(times(x)));
  EXPECT_THAT(folded({net.conv(y, 3), net.conv(y, 4, 3, {{"group", 4}}),
                      net.conv(y, 6, 1, {{"group", 2}})}),
              ElementsAre("Add", "Relu", "Conv", "Conv", "Conv"));
}

TEST_F(FoldScaleAxis, DenseLayersAbsorbOnTheRightAxisWhenSquare) {
  Value* rows = net.input({4, 4});
  const auto scaled = [&](Value* value) { return net.add("Mul", {value, net.random({4}, 1, 2)}); };
  EXPECT_THAT(folded({scaled(net.dense(scaled(rows), 4)),
                      scaled(net.add("MatMul", {scaled(x), net.random({4, 4})}))}),
              ElementsAre("Gemm", "MatMul"));
}

TEST_F(FoldScaleAxis, ForwardStopsAtZerosWideSpreadsOutputsAndOtherReaders) {
  Value* zero = net.conv(plus_channels(times(x, {1, 0, 1, 1})), 2);
  Value* spread = net.conv(net.relu(times(x, {1, 0.01F, 1, 1})), 2);
  Value* output = times(x);
  Value* mixed = times(x);
  EXPECT_EQ(std::ranges::count(folded({zero, spread, output, net.conv(output, 2),
                                       net.conv(mixed, 2), net.add("Sigmoid", {mixed})}),
                               "Mul"),
            4);
}

}  // namespace
}  // namespace quantc::testing
