// Corners of the ONNX text that its conformance suite does not reach.

#include "onnx/export.h"
#include "testing/onnx_text.h"

namespace quantc::testing {
namespace {

TEST(NearestResize, BreaksTiesAsExactArithmeticDoes) {
  for (int64_t from = 1; from <= 30; ++from) {
    for (int64_t to = 1; to <= 30; ++to) {
      Net net;
      Value* x = net.input({from});
      const auto resized = [&](const Attributes& mode) {
        return net.add("Resize", {x, nullptr, nullptr, net.ints({to})}, mode);
      };
      const Graph graph = net.finish(
          {resized({}), resized({{"coordinate_transformation_mode", std::string("asymmetric")},
                                 {"nearest_mode", std::string("floor")}})});
      const Tensors results = run_plainly(graph, {counting({from})});
      for (int64_t i = 0; i < to; ++i) {
        ASSERT_EQ(results[0].values<float>()[i], (from * (2 * i + 1) - 1) / (2 * to) + 1)
            << from << " to " << to;
        ASSERT_EQ(results[1].values<float>()[i], from * i / to + 1) << from << " to " << to;
      }
    }
  }
}

TEST(CeilMode, TakesAnInputUnderOneWindow) {
  const Graph graph =
      import_text(17,
                  "(float[1,1,2] x) => (float[1,1,1] y) {"
                  "y = MaxPool<kernel_shape = [3], strides = [2], ceil_mode = 1>(x)}");
  EXPECT_THAT(first_result(graph, {counting({1, 1, 2})}), ElementsAre(2));
}

TEST(CeilMode, BecomesPaddingWithTheSameWindowsAtEverySize) {
  for (int setting = 0; setting < 3 * 3 * 3 * 3; ++setting) {
    const int64_t kernel = setting % 3 + 1;
    const int64_t stride = setting / 3 % 3 + 1;
    const int64_t pad = std::min<int64_t>(setting / 9 % 3, kernel - 1);
    const int kind = setting / 27;
    Attributes attributes{{"kernel_shape", Ints{kernel}},
                          {"strides", Ints{stride}},
                          {"pads", Ints(2, pad)},
                          {"ceil_mode", 1}};
    if (kind == 2) attributes.set("count_include_pad", 1);
    Net net;
    const Graph graph = net.finish({net.add(kind == 0 ? "MaxPool" : "AveragePool",
                                            {net.input({1, 1, kUnknown})}, attributes)});
    Graph simple = graph.clone();
    run_all_passes(simple);
    if (pad + stride > kernel) {
      EXPECT_EQ(onnx_io::export_onnx(simple).find("ceil_mode"), std::string::npos);
    }
    for (int64_t size = 3; size < 9; ++size)
      expect_close(run_plainly(simple, {counting({1, 1, size})}),
                   run_plainly(graph, {counting({1, 1, size})}));
  }
}

TEST(Indices, InABranchThatIsNotTakenMayBeOutOfRange) {
  const Graph graph = import_text(17, R"((float[3] x, int64[1] i, bool c) => (float[1] y) {
      y = If(c) <then_branch = t () => (float[1] a) { a = Gather(x, i) },
                 else_branch = e () => (float[1] b) { b = ReduceSum(x) }> })");
  const auto inputs = [](bool is_taken) {
    return Tensors{counting({3}), Tensor::list(Ints{7}),
                   Tensor::from_integers({DType::kBool, {}}, {is_taken ? 1 : 0})};
  };
  EXPECT_THAT(first_result(graph, inputs(false)), ElementsAre(6));
  expect_error(ErrorKind::kInput, {"out of range"}, [&] { run_plainly(graph, inputs(true)); });
}

TEST(Refusals, ListOperatorsInsideBranchesToo) {
  expect_error(ErrorKind::kInput, {"Det", "Hardmax", "Unique"}, [] {
    import_text(17, R"((float[3,3] x, bool c) => (float y, float z) { z = Det(x)
        y = If(c) <then_branch = t () => (float a) { a = Hardmax(x) },
                   else_branch = e () => (float b) { b = Unique(x) }> })");
  });
}

TEST(Attention, AShortMaskHidesTheRestFromOpset24) {
  const auto result = [](int opset, int length) {
    const Graph graph =
        import_text(opset, fmt::format("(float[1,1,1,1] q, float[1,1,3,1] k, float[1,1,3,1] v, "
                                       "float[1,{}] m) => (float[1,1,1,1] y)"
                                       "{{ y = Attention(q, k, v, m) }}",
                                       length));
    return first_result(graph, {Tensor({DType::kF32, {1, 1, 1, 1}}), counting({1, 1, 3, 1}),
                                counting({1, 1, 3, 1}), Tensor({DType::kF32, {1, length}})});
  };
  EXPECT_THAT(result(23, 1), are_near({2}));
  EXPECT_THAT(result(24, 1), are_near({1}));
  EXPECT_THAT(result(24, 2), are_near({1.5}));
}

TEST(NewerAttributes, AreTakenOnlyWhereTheyChangeNothing) {
  const auto quantizing = [](int precision) {
    import_text(23, fmt::format("(float[2] x, float s) => (uint8[2] y) {{ y = "
                                "QuantizeLinear<precision = {}>(x, s) }}",
                                precision));
  };
  quantizing(onnx::TensorProto::FLOAT);
  expect_error(ErrorKind::kInput, {"precision"}, [&] { quantizing(onnx::TensorProto::FLOAT16); });
  const Graph range = import_text(
      27,
      "(float[3] x) => (float[3] y) { a = Constant<value = float {1.0}>()"
      "b = Constant<value = float {4.0}>() r = Range<stash_type = 1>(a, b, a) y = Add(x, r) }");
  EXPECT_THAT(first_result(range, {counting({3})}), ElementsAre(2, 4, 6));
}

TEST(FusedOperators, GiveWhatTheirPartsDo) {
  const auto expect_same = [](const std::function<Value*(Net&)>& fused,
                              const std::function<Value*(Net&)>& parts) {
    Net one;
    Net other;
    const Graph graph = one.finish({fused(one)});
    const Tensors inputs = random_inputs(graph);
    expect_close(run_everywhere(graph, inputs), run_plainly(other.finish({parts(other)}), inputs));
  };
  expect_same(
      [](Net& net) {
        return net.add(
            "com.microsoft.FusedConv",
            {net.input({1, 2, 4, 4}), net.random({3, 2, 1, 1}), nullptr, net.input({1, 3, 4, 4})},
            {{"activation", std::string("HardSigmoid")},
             {"activation_params", std::vector{0.3F, 0.4F}}});
      },
      [](Net& net) {
        Value* y = net.add("Conv", {net.input({1, 2, 4, 4}), net.random({3, 2, 1, 1})});
        return net.add("HardSigmoid", {net.add("Add", {y, net.input({1, 3, 4, 4})})},
                       {{"alpha", 0.3F}, {"beta", 0.4F}});
      });
  expect_same(
      [](Net& net) {
        return net.add(
            "com.microsoft.FusedGemm", {net.input({2, 3}), net.random({4, 3})},
            {{"activation", std::string("LeakyRelu")}, {"activation_alpha", 0.3F}, {"transB", 1}});
      },
      [](Net& net) {
        return net.add("LeakyRelu",
                       {net.add("Gemm", {net.input({2, 3}), net.random({4, 3})}, {{"transB", 1}})},
                       {{"alpha", 0.3F}});
      });
  expect_same(
      [](Net& net) {
        return net.add("com.microsoft.Attention", {net.input({1, 3, 5}), net.random({5, 12})},
                       {{"num_heads", 2}, {"unidirectional", 1}});
      },
      [](Net& net) {
        Value* all = net.add("MatMul", {net.input({1, 3, 5}), net.random({5, 12})});
        const auto part = [&](int64_t first) {
          return net.add("Slice", {all, net.ints({first}), net.ints({first + 4}), net.ints({2})});
        };
        return net.add("Attention", {part(0), part(4), part(8)},
                       {{"q_num_heads", 2}, {"kv_num_heads", 2}, {"is_causal", 1}});
      });
}

}  // namespace
}  // namespace quantc::testing
