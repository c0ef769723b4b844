#include "passes/bind_shapes.h"
#include "testing/onnx_text.h"

namespace quantc::testing {
namespace {

TEST(ControlFlow, AConstantConditionLeavesOneBranchThatReadsOuterNames) {
  const Graph graph =
      import_text(17, R"((float[2] x) => (float y) <float[2] w = {10.0, 20.0}, float two = {2.0}> {
    doubled = Mul(x, two)
    yes = Equal(two, two)
    no = Not(yes)
    y = If<then_branch = a () => (float t) { t = Unique(x) },
           else_branch = b () => (float t) {
             t = If<then_branch = c () => (float u) { u = Add(doubled, w) },
                    else_branch = d () => (float u) { u = Neg(x) }>(yes) }>(no)
  })");
  EXPECT_THAT(first_result(graph, {counting({2})}), ElementsAre(12, 24));
}

/// As PyTorch writes squeeze(1).
constexpr const char* kSqueezeIfOne = R"( => (float y) <int64[1] one = {1}> {
    shape = Shape(x)
    extent = Gather(shape, one)
    is_one = Equal(extent, one)
    y = If<then_branch = a () => (float t) { t = Squeeze(x, one) },
           else_branch = b () => (float t) { t = Identity(x) }>(is_one) })";

TEST(ControlFlow, AConditionOnAKnownDimensionFoldsBesideAnOpenBatch) {
  const Graph graph = import_text(17, std::string("(float[N,1] x)") + kSqueezeIfOne);
  expect_identical(run_everywhere(graph, {counting({3, 1})}), {counting({3})});
}

TEST(ControlFlow, ANewShapeThatTurnsTheConditionIsRefused) {
  Graph graph = import_text(17, std::string("(float[1,2] x)") + kSqueezeIfOne);
  passes::set_input_shapes(graph, {{4, 2}});
  graph = import_text(17, std::string("(float[1,2] x)") + kSqueezeIfOne);
  expect_error(ErrorKind::kInput, {"'If_3'", "condition"}, [&] {
    passes::set_input_shapes(graph, {{1, 1}});
  });
}

TEST(ControlFlow, BranchesOfOneShapeAreChosenBetweenAtRunTime) {
  const Graph graph = import_text(17, R"((float[N] x, bool c) => (float y) <float w = {10.0}> {
    y = If<then_branch = a () => (float t) { t = Add(x, w) },
           else_branch = b () => (float t) { t = Mul(x, w) }>(c) })");
  const auto condition = [](int64_t value) {
    return Tensor::from_integers({DType::kBool, {}}, {value});
  };
  EXPECT_THAT(first_result(graph, {counting({2}), condition(1)}), ElementsAre(11, 12));
  EXPECT_THAT(first_result(graph, {counting({2}), condition(0)}), ElementsAre(10, 20));
}

TEST(ControlFlow, TheRestIsRefusedByName) {
  expect_error(ErrorKind::kInput, {"'If_3'", "branches give"},
               [] { import_text(17, std::string("(float[2,M] x)") + kSqueezeIfOne); });
  expect_error(ErrorKind::kInput, {"Loop: 'Loop_0'"}, [] {
    import_text(17, R"((float[2] x, int64 n, bool c) => (float y) {
      y = Loop<body = b (int64 i, bool go, float v) => (bool go, float t) { t = Add(v, x) }>(n, c, x) })");
  });
  expect_error(ErrorKind::kInput, {"'If_0'", "'ghost'"}, [] {
    import_text(17, R"((bool c) => (float y) {
      y = If<then_branch = a () => (float t) { t = Neg(ghost) }, else_branch = b () => (float t) { t = Neg(ghost) }>(c) })");
  });
}

TEST(Functions, AreInlinedWithTheirAttributes) {
  onnx::ModelProto model = onnx_from_text(17, R"((float[2] x) => (float y) {
      t = local.Twice<slope = 0.5>(x)
      u = local.Leak(t)
      y = Add(t, u) }
    <domain: "local", opset_import: ["" : 17]>
    Leak<a>(x) => (y) { t = Identity(x)  y = LeakyRelu<alpha: float = @a>(t) }
    <domain: "local", opset_import: ["" : 17]>
    Twice<slope>(x) => (y) { t = local.Leak<a: float = @slope>(x)  y = local.Leak<a: float = @slope>(t) })");
  EXPECT_THAT(first_result(import_proto(model), {Tensor::list<float>({-4, 1})}),
              are_near({-1.01F, 2}));
  onnx::NodeProto& call = *model.mutable_functions(1)->mutable_node(0);
  call.set_op_type("Twice");
  expect_error(ErrorKind::kInput, {"call themselves"}, [&] { import_proto(model); });
}

}  // namespace
}  // namespace quantc::testing
