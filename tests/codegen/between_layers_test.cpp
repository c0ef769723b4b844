// What lies between the layers keeps its values, and takes few steps.

#include "testing/between_layers.h"

#include "codegen/plan/operands.h"
#include "codegen/plan/plan.h"
#include "realize/realize.h"

namespace quantc::testing {
namespace {

using ::testing::Pair;

Graph case_named(const std::string& name) {
  SweepNet net;
  const std::vector<BetweenLayers> cases = cases_between_layers();
  std::ranges::find(cases, name, &BetweenLayers::name)->add(net);
  return net.finish(net.outputs);
}

/// How many steps of each kind a run takes.
std::map<std::string, int> steps_of(const std::string& name) {
  Graph graph = case_named(name);
  realize::realize(graph);
  const codegen::Schedule schedule =
      codegen::plan(graph, *codegen::backend_for(target::find_target("x86-avx512vnni")));
  std::map<std::string, int> counts;
  for (const codegen::Step& step : std::span(schedule.steps).subspan(schedule.shape_steps))
    ++counts[std::string(codegen::name_of(step.kind))];
  return counts;
}

TEST(BetweenLayers, RealizingKeepsTheValues) {
  for (const BetweenLayers& one : cases_between_layers()) {
    SCOPED_TRACE(one.name);
    Graph graph = case_named(one.name);
    const Tensors inputs = random_inputs(graph);
    const Tensors expected = run_plainly(graph, inputs);
    realize::realize(graph);
    const Tensors actual = run_plainly(graph, inputs);
    for (size_t i = 0; i < actual.size(); ++i) EXPECT_GT(sqnr_db(actual[i], expected[i]), 50) << i;
  }
}

// Each layer's input and each output that is not in ONNX's order takes a copy.

TEST(BetweenLayers, ANormIsItsStatisticsAndOnePass) {
  EXPECT_EQ(steps_of("InstanceNorm")["portable"], 4);
  EXPECT_THAT(steps_of("GroupNorm"), ElementsAre(Pair("copy", 4), Pair("layer", 2),
                                                 Pair("pointwise", 2), Pair("portable", 4)));
}

TEST(BetweenLayers, PointwiseOperatorsAreFused) {
  EXPECT_LE(steps_of("PointwiseChain")["pointwise"], 4);
  EXPECT_EQ(steps_of("PRelu")["pointwise"], 1);  // it dequantizes the output
  EXPECT_EQ(steps_of("PRelu")["portable"], 0);
}

TEST(BetweenLayers, DataMovesOnceAtMost) {
  EXPECT_EQ(steps_of("ChannelShuffle")["copy"], 9 + 3 + 3);
  EXPECT_EQ(steps_of("SplitAndJoin")["copy"], 2);
  EXPECT_LE(steps_of("Unfolding")["copy"], 4);
  EXPECT_EQ(steps_of("Roll")["float norm"], 1);
  EXPECT_EQ(steps_of("SoftmaxAcross")["softmax across"], 2);
}

TEST(BetweenLayers, AttentionIsOneStepInEachForm) {
  EXPECT_THAT(steps_of("WindowAttention"), ElementsAre(Pair("attention", 1)));
  EXPECT_EQ(steps_of("FilledAttention")["attention"], 2);
  EXPECT_EQ(steps_of("RoundedAttention")["attention"], 1);
  EXPECT_EQ(steps_of("TransposedAttention")["attention"], 1);
}

TEST(BetweenLayers, BytesAreNormalizedByATableOrNotAtAll) {
  EXPECT_THAT(steps_of("NormalizedBytes"),
              ElementsAre(Pair("copy", 2), Pair("layer", 2), Pair("pixel table", 1)));
}

}  // namespace
}  // namespace quantc::testing
