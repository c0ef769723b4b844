#include "passes/fold_constant.h"

#include "testing/graphs.h"

namespace quantc::testing {
namespace {

TEST(FoldConstant, ComputesConstantSubgraphsAndKnownShapes) {
  Net net;
  Value* x = net.input({2, 2});
  Value* size = net.add("Cast", {net.add("Shape", {x})}, {{"to", 1}});
  Graph graph = net.finish(
      {net.add("Add", {x, net.add("Mul", {net.add("Sqrt", {net.floats({2}, {4, 9})}), size})})});
  passes::fold_constant(graph);
  ASSERT_THAT(ops_of(graph), ElementsAre("Add"));
  EXPECT_THAT(graph.nodes().front().input(1)->constant()->as_vector<float>(), ElementsAre(4, 6));
  EXPECT_EQ(graph.values().size(), 3);
}

TEST(FoldConstant, LeavesOpenShapesAndQuantizedWeights) {
  Net net;
  Value* quantized = net.add("QuantizeLinear", {net.floats({2}, {1, 2}), net.scalar(0.5F)});
  Graph graph = net.finish({net.add("Shape", {net.input({kUnknown})}),
                            net.add("DequantizeLinear", {quantized, net.scalar(0.25F)})});
  passes::fold_constant(graph);
  EXPECT_THAT(ops_of(graph), ElementsAre("Shape", "DequantizeLinear"));
  passes::fold_constant(graph, passes::Dequantize::kFold);
  EXPECT_THAT(graph.outputs()[1].value->constant()->as_vector<float>(), ElementsAre(0.5F, 1));
}

TEST(FoldConstant, DiamondsCostOneStepEach) {
  Net net;
  Value* value = net.scalar(1);
  for (int i = 0; i < 100; ++i) value = net.add("Add", {value, value});
  Graph graph = net.finish({value});
  passes::fold_constant(graph);
  EXPECT_EQ(graph.outputs()[0].value->constant()->values<float>()[0], 0x1p100F);
}

}  // namespace
}  // namespace quantc::testing
