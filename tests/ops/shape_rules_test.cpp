#include "passes/bind_shapes.h"
#include "testing/graphs.h"

namespace quantc::testing {
namespace {

TEST(ShapeRules, OpenDimensionsStayOpenUntilBound) {
  Net net;
  Value* conv = net.conv(net.input({kUnknown, 3, kUnknown, 9}), 4, 3, {{"strides", Ints{2, 2}}});
  EXPECT_EQ(to_string(conv->shape()), "?x4x?x5");
  Value* pooled = net.add("GlobalAveragePool", {conv});
  Value* flat = net.add("Reshape", {pooled, net.ints({0, -1})});
  EXPECT_EQ(to_string(flat->shape()), "?x4");
  const Graph bound = passes::bind_shapes(net.finish({conv, flat}), {{3, 3, 20, 9}});
  EXPECT_EQ(to_string(bound.outputs()[0].value->shape()), "3x4x10x5");
  EXPECT_EQ(to_string(net.graph.outputs()[0].value->shape()), "?x4x?x5");
}

TEST(ShapeRules, ShapeArithmeticFoldsWhenBound) {
  Net net;
  Value* x = net.input({kUnknown, 6, 2});
  Value* batch = net.add("Gather", {net.add("Shape", {x}), net.ints({0})});
  Value* flat = net.add("Reshape", {x, net.add("Concat", {batch, net.ints({-1})}, {{"axis", 0}})});
  const Graph bound = passes::bind_shapes(net.finish({flat}), {{5, 6, 2}});
  EXPECT_THAT(ops_of(bound), ElementsAre("Reshape"));
  EXPECT_EQ(to_string(bound.outputs()[0].value->shape()), "5x12");
}

TEST(ShapeRules, ComplaintsNameTheNodeAndTheValues) {
  Net net;
  Value* x = net.input({1, 3, 4, 4});
  const auto refuses = [&](const std::vector<std::string>& words, const std::string& op,
                           const Values& inputs, const Attributes& attributes = {}) {
    expect_error(ErrorKind::kInput, words, [&] { net.add(op, inputs, attributes); });
  };
  refuses({"'Conv0'", "3 channels", "take 5"}, "Conv", {x, net.random({2, 5, 1, 1})});
  refuses({"window of 7"}, "Conv", {x, net.random({2, 3, 7, 7})});
  refuses({"'strides' holds 0"}, "Conv", {x, net.random({2, 3, 1, 1})}, {{"strides", Ints{0, 1}}});
  refuses({"input 1 is missing"}, "Conv", {x});
  refuses({"1x3x4x4 and 5"}, "Add", {x, net.random({5})});
  refuses({"cannot reshape"}, "Reshape", {x, net.ints({5, -1})});
  refuses({"'mystery'"}, "Relu", {x}, {{"mystery", 1}});
  refuses({"index 3"}, "Gather", {x, net.ints({3})}, {{"axis", 1}});
  refuses({"step is 0"}, "Slice", {x, net.ints({0}), net.ints({1}), net.ints({0}), net.ints({0})});
  refuses({"do not broadcast"}, "Expand", {x, net.ints({5})});
  refuses({"dimension of -1"}, "Pad", {x, net.ints({0, 0, 0, -5, 0, 0, 0, 0})});
  refuses({"'Split0'", "add up to 2"}, "Split", {x, net.ints({2})});
  refuses({"scale of 0"}, "Resize", {x, nullptr, net.floats({4}, {1, 1, 0, 1})});
  refuses({"3 channels", "take 2"}, "ConvTranspose", {x, net.random({2, 3, 1, 1})});
  refuses({"keeps 5"}, "TopK", {x, net.ints({5})});
  refuses({"scale 0"}, "QuantizeLinear", {x, net.scalar(0)});
}

}  // namespace
}  // namespace quantc::testing
