#include "codegen/plan/plan.h"
#include "support/text.h"
#include "testing/environment.h"
#include "testing/fidelity.h"
#include "testing/kernel_sweep.h"

namespace quantc::testing {
namespace {

using codegen::Schedule;
using codegen::StepKind;

Schedule schedule_for(const Graph& graph, const char* name) {
  return codegen::plan(graph, *codegen::backend_for(target::find_target(name)));
}

/// Each step of several nodes, as their operators; those of pointwise ones are too many to list.
std::set<std::string> fused_chains(const Schedule& schedule) {
  std::set<std::string> chains;
  for (const codegen::Step& step : schedule.steps) {
    std::vector<std::string> ops(step.nodes.size());
    std::ranges::transform(step.nodes, ops.begin(), &Node::op);
    if (ops.size() > 1 && step.kind != StepKind::kPointwise)
      chains.insert(replaced(join(ops, " "), "quantc.", ""));
  }
  return chains;
}

TEST(Schedule, BothBackEndsHaveEveryFusion) {
  const Graph graph = kernel_sweep(2, 1500);
  EXPECT_EQ(fused_chains(schedule_for(graph, "cuda")),
            fused_chains(schedule_for(graph, "arm-neon")));
  EXPECT_THAT(fused_chains(schedule_for(graph, "arm-neon")),
              ElementsAre("Add LayerNormalization Quantize", "IntAffine IntConv",
                          "IntMatMul Add IntSoftmax IntMatMul",
                          "IntMatMul Add Reshape Add Reshape IntSoftmax IntMatMul",
                          "IntMatMul IntSoftmax IntMatMul", "IntMatMul Where IntSoftmax IntMatMul",
                          "IntMul IntConv", "LayerNormalization Quantize", "Pad Quantize"));
}

TEST(Schedule, AttentionWithAMaskAndAGuardAgainstNansIsOneStep) {
  Net net;
  Value* x = net.input({1, 4, 8});
  const auto dense = [&] { return net.add("MatMul", {x, net.random({8, 8})}); };
  Value* keys = net.add("Transpose", {dense()}, {{"perm", Ints{0, 2, 1}}});
  std::vector<float> mask(16, -INFINITY);  // the first row sees nothing
  for (const int seen : {4, 8, 9, 12, 13, 14}) mask[seen] = 0;
  Value* shares = net.add(
      "Softmax", {net.add("Add", {net.add("MatMul", {dense(), keys}), net.floats({4, 4}, mask)})});
  Value* is_nan = net.add("Xor", {net.add("Equal", {shares, shares}),
                                  net.constant(Tensor::from_integers({DType::kBool, {}}, {1}))});
  const Graph model =
      net.finish({net.add("MatMul", {net.add("Where", {is_nan, net.scalar(0), shares}), dense()})});
  const Graph graph = realized(quantized(model));
  EXPECT_THAT(fused_chains(schedule_for(graph, "x86-avx2")),
              ElementsAre("IntMatMul Add IntSoftmax IntMatMul"));
  const Tensors inputs = random_inputs(model);
  expect_close(run_plainly(graph, inputs), run_plainly(model, inputs), 0.04F);
}

class JoinedLayers : public ::testing::Test {
 protected:
  static Graph joined_layers() {
    Net net;
    Value* stem = net.relu(net.conv(net.input({1, 3, 16, 16}), 32, 3));
    Value* joined =
        net.add("Concat", {net.relu(net.conv(stem, 16, 1)), net.relu(net.conv(stem, 32, 3))},
                {{"axis", 1}});
    return realized(quantized(net.finish({net.conv(joined, 8, 1)})));
  }

  Graph graph_ = joined_layers();
  Schedule schedule_ = schedule_for(graph_, "x86-avx512vnni");
};

TEST_F(JoinedLayers, WriteTheirPartsInPlace) {
  std::vector<StepKind> kinds(schedule_.steps.size());
  std::ranges::transform(schedule_.steps, kinds.begin(), &codegen::Step::kind);
  ASSERT_THAT(kinds, ElementsAre(StepKind::kImage, StepKind::kLayer, StepKind::kLayer,
                                 StepKind::kLayer, StepKind::kLayer, StepKind::kCopy));
  const codegen::View& whole = schedule_.steps[4].inputs[codegen::kLayerData].view;
  EXPECT_THAT(whole.strides, ElementsAre(48 * 16 * 16, 1, 48 * 16, 48));
  const std::array parts{schedule_.steps[2].outputs[0].view, schedule_.steps[3].outputs[0].view};
  EXPECT_THAT(parts, ::testing::UnorderedElementsAre(
                         whole, codegen::View{whole.buffer, 16, whole.strides}));
  EXPECT_TRUE(schedule_.buffers[schedule_.inputs[0].view.buffer].is_callers);
  EXPECT_THAT(schedule_.text(), HasSubstr("from 16, strides [12288, 1, 768, 48]"));
}

TEST_F(JoinedLayers, TakeALoggedKernelOnlyIfItSuits) {
  const codegen::KernelChoice usual = schedule_.steps[1].choice.value();
  const auto chosen_after = [&](const std::string& logged) {
    const auto backend = codegen::backend_for(target::find_target("x86-avx512vnni"));
    return codegen::plan(graph_, *backend, {{{usual.shape, logged}}})
        .steps[1]
        .choice.value()
        .kernel.name();
  };
  EXPECT_EQ(usual.shape, "1x3x16x16 to 32x16x16, kernel 3x3, exact F(2,3), exact F(4,3)");
  EXPECT_EQ(chosen_after("winograd F(2,3) 6x48 tall"), "winograd F(2,3) 6x48 tall");
  EXPECT_EQ(chosen_after("mma 64x64"), usual.kernel.name());
}

TEST_F(JoinedLayers, TheVerifierFindsEachKindOfMistake) {
  const auto complaint = [&](const std::function<void(Schedule&)>& spoil) -> std::string {
    Schedule spoilt = schedule_;
    spoil(spoilt);
    try {
      codegen::verify(spoilt, graph_);
    } catch (const std::exception& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_EQ(complaint([](Schedule&) {}), "");
  EXPECT_THAT(complaint([](Schedule& s) { std::swap(s.steps[0], s.steps[1]); }),
              HasSubstr("read before it is written"));
  EXPECT_THAT(complaint([](Schedule& s) {
                s.steps[1].outputs[0].view.origin = s.steps[1].outputs[0].view.origin + 1;
              }),
              HasSubstr("outside its buffer"));
  EXPECT_THAT(complaint([](Schedule& s) { s.steps[1].inputs[0].view.strides.pop_back(); }),
              HasSubstr("no proper view"));
  EXPECT_THAT(complaint([](Schedule& s) { s.steps[1].choice.reset(); }),
              HasSubstr("lacks a layer's kernel"));
  EXPECT_THAT(complaint([](Schedule& s) { s.steps[3] = s.steps[2]; }), HasSubstr("runs twice"));
  EXPECT_THAT(complaint([](Schedule& s) { s.steps.erase(s.steps.begin() + 2); }),
              HasSubstr("in no step"));
}

}  // namespace
}  // namespace quantc::testing
