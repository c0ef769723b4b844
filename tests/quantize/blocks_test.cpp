// The blocks that real networks are made of, and the integer operators that each becomes.

#include "codegen/lower/lower.h"
#include "codegen/plan/plan.h"
#include "testing/environment.h"
#include "testing/fidelity.h"

namespace quantc::testing {
namespace {

using ::testing::Contains;

/// Without the "quantc." in front.
Ops integer_ops(const Graph& graph) {
  EXPECT_GT(fidelity_db(graph), 30);
  Ops ops = ops_of(realized(through_a_file(quantized(graph))));
  for (std::string& op : ops) op = op.substr(op.find('.') + 1);
  return ops;
}

/// The kernels that only move data.
int count_copies(const Graph& graph) {
  const Graph integers = realized(quantized(graph));
  const codegen::Schedule schedule =
      codegen::plan(integers, *codegen::backend_for(target::find_target("generic")));
  return static_cast<int>(std::ranges::count_if(schedule.steps, [](const codegen::Step& step) {
    return step.kind == codegen::StepKind::kPortable ||
           (step.kind == codegen::StepKind::kCopy && is_8bit(step.outputs[0].value->dtype()));
  }));
}

TEST(Blocks, SqueezeExciteWithEveryActivationInAnEpilogue) {
  Net net;
  Value* wide = net.add("HardSwish", {net.conv(net.input({kUnknown, 3, 6, 6}), 12, 1)});
  Value* mixed = net.conv(wide, 12, 3, {{"group", 12}});
  mixed = net.add("Mul", {mixed, net.add("Sigmoid", {mixed})});
  Value* squeezed = net.add("LeakyRelu", {net.conv(net.add("GlobalAveragePool", {mixed}), 4, 1)});
  Value* gated = net.add("Mul", {net.add("HardSigmoid", {net.conv(squeezed, 12, 1)}), mixed});
  EXPECT_THAT(integer_ops(net.finish({net.conv(gated, 5, 1)})),
              ElementsAre("Quantize", "IntConv", "IntConv", "IntAveragePool", "IntConv", "IntConv",
                          "IntMul", "IntConv"));
}

TEST(Blocks, ADenseBlockJoinsInPlaceAndEachPartKeepsItsScale) {
  Net net;
  Values features{net.conv(net.input({1, 3, 6, 6}), 8)};
  for (const float size : {300.0F, 0.01F, 1.0F}) {
    Value* joined = net.add("Concat", features, {{"axis", 1}});
    // As training would have it, the BatchNorm brings each part to a like size.
    std::vector<float> factors(8, 1);
    for (const float earlier : {300.0F, 0.01F}) factors.insert(factors.end(), 5, 1 / earlier);
    factors.resize(joined->shape()[1]);
    const Shape terms{std::ssize(factors), 1, 1};
    Value* scaled =
        net.add("Add", {net.add("Mul", {joined, net.floats(terms, factors)}), net.random(terms)});
    features.push_back(net.add("Mul", {net.conv(net.relu(scaled), 5), net.scalar(size)}));
  }
  const Graph graph = net.finish({features.back()});
  EXPECT_THAT(integer_ops(graph), Contains("IntAffine").Times(3));
  EXPECT_THAT(float_ops(quantized(graph)), ElementsAre());
  EXPECT_EQ(count_copies(graph), 0);
}

TEST(Blocks, ADecoderUpsamplesAndJoinsWithoutCopies) {
  Net net;
  Value* skip = net.relu(net.conv(net.input({1, 3, 8, 8}), 6));
  Value* low = net.add(
      "Tanh",
      {net.conv(net.add("MaxPool", {skip}, {{"kernel_shape", Ints{2, 2}}, {"strides", Ints{2, 2}}}),
                7)});
  const auto doubled = [&](const char* mode) {
    return net.add("Resize", {low, nullptr, net.floats({4}, {1, 1, 2, 2})},
                   {{"mode", std::string(mode)}});
  };
  const Graph graph = net.finish({net.conv(
      net.add("Concat", {skip, doubled("nearest"), doubled("linear")}, {{"axis", 1}}), 2)});
  EXPECT_THAT(integer_ops(graph), ::testing::UnorderedElementsAre(
                                      "Quantize", "IntConv", "MaxPool", "IntConv", "IntTable",
                                      "Resize", "IntResize", "Concat", "IntConv"));
  EXPECT_EQ(count_copies(graph), 0);
}

TEST(Blocks, AttentionIsIntegerAndTheResidualStreamStaysFloat) {
  Net net;
  const auto dense = [&](Value* x, int64_t width) {
    return net.add("Add",
                   {net.add("MatMul", {x, net.random({x->shape().back(), width}, -0.4F, 0.4F)}),
                    net.random({width})});
  };
  const auto norm = [&](Value* x) {
    return net.add("LayerNormalization", {x, net.random({12}, 0.5F, 1), net.random({12})});
  };
  Value* stream = net.input({kUnknown, 7, 12});
  Value* heads = net.add("Reshape", {dense(norm(stream), 36), net.ints({0, 7, 3, 2, 6})});
  heads = net.add("Transpose", {heads}, {{"perm", Ints{2, 0, 3, 1, 4}}});
  const auto part = [&](int64_t index) {
    return net.add("Gather", {heads, net.constant(Tensor::scalar(index))});
  };
  Value* keys = net.add("Transpose", {part(1)}, {{"perm", Ints{0, 1, 3, 2}}});
  Value* scores = net.add("MatMul", {net.add("Mul", {part(0), net.scalar(0.6F)}),
                                     net.add("Mul", {keys, net.scalar(0.6F)})});
  Value* mixed = net.add("Transpose", {net.add("MatMul", {net.add("Softmax", {scores}), part(2)})},
                         {{"perm", Ints{0, 2, 1, 3}}});
  stream = net.add("Add", {stream, dense(net.add("Reshape", {mixed, net.ints({0, 7, 12})}), 12)});
  const Graph graph = net.finish({dense(net.add("Gelu", {dense(norm(stream), 20)}), 12)});
  EXPECT_THAT(integer_ops(graph),
              ::testing::AllOf(Contains("IntMatMul").Times(2), Contains("IntSoftmax")));
  EXPECT_THAT(float_ops(quantized(graph)),
              ElementsAre("LayerNormalization", "Add", "LayerNormalization"));
}

TEST(Blocks, LayerNormBetweenLayersAndAFinalSoftmaxAreExact) {
  Net net;
  Value* hidden = net.add("LayerNormalization",
                          {net.dense(net.input({3, 9}), 40), net.random({40}), net.random({40})});
  EXPECT_THAT(integer_ops(net.finish({net.add(
                  "Softmax", {net.add("Mul", {net.dense(hidden, 10), net.scalar(0.2F)})})})),
              ElementsAre("Quantize", "IntDense", "IntLayerNorm", "IntDense", "IntSoftmax"));
}

TEST(Blocks, OneDimensionalConvolutions) {
  Net net;
  Value* x = net.add("Conv", {net.input({1, 4, 30}), net.random({6, 2, 5})},
                     {{"group", 2}, {"dilations", Ints{2}}});
  x = net.add("ConvTranspose", {net.relu(x), net.random({6, 3, 4})}, {{"strides", Ints{2}}});
  EXPECT_THAT(integer_ops(net.finish({x})), ElementsAre("Quantize", "IntConv", "IntConvTranspose"));
}

}  // namespace
}  // namespace quantc::testing
