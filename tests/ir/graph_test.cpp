#include "ir/print.h"
#include "ir/verify.h"
#include "ops/operator.h"
#include "testing/graphs.h"

namespace quantc::testing {
namespace {

TEST(Graph, PrintsTypesAttributesAndSmallConstants) {
  Net net;
  Value* sum = net.add("Add", {net.conv(net.input({kUnknown, 2, 4, 4}), 8, 1), net.scalar(0.5F)});
  EXPECT_EQ(to_text(net.finish({sum})),
            "input %x0: float32[?x2x4x4]\n"
            "%Conv0/Conv: float32[?x8x4x4] = Conv(%x0, float32[8x2x1x1], float32[8]) {pads=[0, 0, "
            "0, 0]} @Conv0\n"
            "%Add0/Add: float32[?x8x4x4] = Add(%Conv0/Conv, float32(0.5)) @Add0\n"
            "output 'y0' = %Add0/Add\n");
}

TEST(Graph, NewNamesNeverCollide) {
  Graph graph;
  std::vector<std::string> names;
  for (const char* name : {"w_2", "w", "w", "w_3"})
    names.push_back(graph.add_constant(name, Tensor::scalar(1.0F))->name());
  EXPECT_THAT(names, ElementsAre("w_2", "w", "w_3", "w_3_2"));
}

TEST(Graph, ReplacingAValueKeepsUsersAndPortsInStep) {
  Net net;
  Value* x = net.input({2});
  Value* relu = net.relu(x);
  net.finish({net.add("Add", {relu, relu}), relu});
  net.graph.replace_uses(relu, x);
  net.graph.remove_unused();
  verify_types(net.graph);
  EXPECT_THAT(ops_of(net.graph), ElementsAre("Add"));
  EXPECT_EQ(x->users().size(), 2);
  EXPECT_EQ(net.graph.outputs()[1].name, "y1");
  EXPECT_EQ(net.graph.outputs()[1].value, x);
}

TEST(Graph, VerifierCatchesUseBeforeDefinitionAndWrongTypes) {
  Net net;
  Value* first = net.relu(net.input({2}));
  Value* second = net.relu(first);
  net.finish({second});
  second->type.shape = {3};
  expect_error(ErrorKind::kSystem, {"Relu1", "float32[3]"}, [&] { verify_types(net.graph); });
  Graph::set_input(*first->producer(), 0, second);
  expect_error(ErrorKind::kSystem, {"Relu0", "not yet defined"},
               [&] { verify_structure(net.graph); });
}

TEST(Tensor, RefusesSizesPastTheLimitAndDataOfTheWrongLength) {
  expect_error(ErrorKind::kInput, {"limit"}, [] {
    element_count(Shape{1 << 20, 1 << 20, int64_t{1} << 40});
  });
  expect_error(ErrorKind::kInput, {"3 bytes"}, [] { return Tensor({DType::kF32, {1}}, "abc"); });
}

}  // namespace
}  // namespace quantc::testing
