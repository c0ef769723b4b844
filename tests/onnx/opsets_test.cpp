#include <cmath>

#include "passes/bind_shapes.h"
#include "testing/onnx_text.h"

// Operators keep their meaning on the way from older and newer opsets to the graph's.

namespace quantc::testing {
namespace {

TEST(OldOpsets, SettingsThatWereAttributes) {
  const Graph graph =
      import_text(9, R"((float[2,4] x) => (float a, float b, float c, float d, int64 e) {
    a = Slice<starts = [1], ends = [-1], axes = [1]>(x)
    b = Pad<pads = [0, 1, 0, -3], value = 9.0>(x)
    unread, c = Split<axis = 1, split = [3, 1]>(x)
    clipped = Clip<max = 7.0>(x)
    d, e = TopK<k = 2>(clipped)
  })");
  expect_identical(
      run_everywhere(graph, {counting({2, 4})}),
      {Tensor::of<float>({2, 2}, {2, 3, 6, 7}), Tensor::of<float>({2, 2}, {9, 1, 9, 5}),
       Tensor::of<float>({2, 1}, {4, 8}), Tensor::of<float>({2, 2}, {4, 3, 7, 7}),
       Tensor::of<int64_t>({2, 2}, {3, 2, 2, 3})});
}

TEST(OldOpsets, LogSoftmaxRunsOverAllLaterAxes) {
  const Graph graph = import_text(11, "(float[N,2,2] x) => (float y) { y = LogSoftmax(x) }");
  EXPECT_THAT(first_result(graph, {Tensor({DType::kF32, {1, 2, 2}})}),
              are_near(std::vector(4, std::log(0.25F))));
}

TEST(OldOpsets, UpsampleAndTheFirstResizeAreAsymmetric) {
  const Graph linear = import_text(7, R"((float[1,2] x) => (float y) {
    y = Upsample<mode = "linear", scales = [1.0, 2.0]>(x) })");
  EXPECT_THAT(first_result(linear, {counting({1, 2})}), ElementsAre(1, 1.5F, 2, 2));
  // Rows are repeated, and column 1 / 0.6 is rounded up.
  const Graph nearest =
      import_text(10, "(float[1,4] x) => (float y) <float[2] s = {2.0, 0.6}> { y = Resize(x, s) }");
  EXPECT_THAT(first_result(nearest, {counting({1, 4})}), ElementsAre(1, 3, 1, 3));
}

TEST(OldOpsets, EmptyInitializersStandForAbsentInputs) {
  const Graph graph =
      import_text(11, R"((float[2] x) => (float y) <float[0] none = {}, int64[1] size = {4}> {
    joined = Concat<axis = 0>(none, x)
    y = Resize<coordinate_transformation_mode = "tf_half_pixel_for_nn", nearest_mode = "floor">(joined, none, none, size)
  })");
  EXPECT_THAT(first_result(graph, {counting({2})}), ElementsAre(1, 1, 2, 2));
}

TEST(NewOpsets, AxesOfPadResizeAndReductions) {
  const Graph graph = import_text(18, R"((float[N,2] x) => (float a, float b, float c, float d)
      <int64[1] last = {-1}, int64[2] pads = {1, 0}, int64[1] size = {4}, float zero = {0.0}> {
    a = Pad(x, pads, zero, last)
    b = Resize<axes = [1], antialias = 0>(x, , , size)
    c = ReduceMax<keepdims = 0>(x, last)
    d = ReduceSumSquare<noop_with_empty_axes = 1>(x)
  })");
  expect_identical(run_everywhere(graph, {counting({1, 2})}),
                   {Tensor::of<float>({1, 3}, {0, 1, 2}), Tensor::of<float>({1, 4}, {1, 1, 2, 2}),
                    Tensor::list<float>({2}), Tensor::of<float>({1, 2}, {1, 4})});
}

TEST(NewOpsets, SplitIntoEqualPartsFollowsTheBoundShape) {
  Graph graph =
      import_text(18, "(float[4] x) => (float a) { a, unread = Split<num_outputs = 2>(x) }");
  passes::set_input_shapes(graph, {{5}});
  EXPECT_THAT(first_result(graph, {counting({5})}), ElementsAre(1, 2, 3));
}

TEST(NewOpsets, GroupNormalizationScalesByGroupUntilOpset21) {
  const Graph by_group = import_text(
      18, R"((float[1,4,1] x) => (float y) <float[2] s = {1.0, 2.0}, float[2] b = {0.0, 10.0}> {
    y = GroupNormalization<num_groups = 2, epsilon = 0.0>(x, s, b) })");
  EXPECT_THAT(first_result(by_group, {counting({1, 4, 1})}), are_near({-1, 1, 8, 12}));
  const Graph by_channel =
      import_text(21, R"((float[1,4,1] x) => (float y) <float[4] s = {1.0, 2.0, 3.0, 4.0}> {
    y = GroupNormalization<num_groups = 2, epsilon = 0.0>(x, s, s) })");
  EXPECT_THAT(first_result(by_channel, {counting({1, 4, 1})}), are_near({0, 4, 0, 8}));
}

TEST(NewOpsets, ActivationsAndNormalizations) {
  const auto result = [](const std::string& call) {
    return first_result(
        import_text(24, "(float[2] x) => (float y) <float[2] s = {1.0, 2.0}> { y = " + call + " }"),
        {Tensor::list<float>({-1, 2})});
  };
  EXPECT_THAT(result("Gelu(x)"), are_near({-0.158655F, 1.954500F}));
  EXPECT_THAT(result(R"(Gelu<approximate = "tanh">(x))"), are_near({-0.158808F, 1.954598F}));
  EXPECT_THAT(result("Swish(x)"), are_near({-0.268941F, 1.761594F}));
  EXPECT_THAT(result("Swish<alpha = 2.0>(x)"), are_near({-0.119203F, 1.964028F}));
  EXPECT_THAT(result("Mish(x)"), are_near({-0.303401F, 1.943959F}));
  EXPECT_THAT(result("RMSNormalization<epsilon = 1.5>(x, s)"), are_near({-0.5F, 2}));
  EXPECT_THAT(result("LpNormalization<p = 1>(x)"), are_near({-1.0F / 3, 2.0F / 3}));
  EXPECT_THAT(result("com.microsoft.BiasGelu(x, s)"), are_near({0, 3.999873F}));
  EXPECT_THAT(result("com.microsoft.FastGelu(x)"), are_near({-0.158808F, 1.954598F}));
  EXPECT_THAT(result("com.microsoft.QuickGelu<alpha = 2.0>(x)"), are_near({-0.119203F, 1.964028F}));
  EXPECT_THAT(result("com.microsoft.SkipLayerNormalization(x, s, s, s)"), are_near({0, 4}));
}

TEST(NewOpsets, AttentionSharesHeadsAndMasks) {
  // Queries of zeros weigh all that they may see evenly.
  const Graph graph =
      import_text(23, R"((float[1,3,2] q, float[1,3,1] v, bool[3,3] mask) => (float y) {
    y = Attention<q_num_heads = 2, kv_num_heads = 1, is_causal = 1>(q, v, v, mask) })");
  const Tensor mask = Tensor::from_integers({DType::kBool, {3, 3}}, {0, 1, 1, 1, 1, 1, 0, 1, 1});
  EXPECT_THAT(first_result(graph, {Tensor({DType::kF32, {1, 3, 2}}), counting({1, 3, 1}), mask}),
              are_near({0, 0, 1.5F, 1.5F, 2.5F, 2.5F}));
}

TEST(NewOpsets, FormsThatNeedSeveralOlderOperators) {
  const auto result = [](const std::string& call) {
    return first_result(
        import_text(
            29, R"((float[1,1,4] x) => (float y) <float[3] s = {1.0, 1.0, 0.6}, float m = {-3.0},
        float[1,4] w = {1.0, 0.0, 0.0, 2.0}, int32[1,3] at = {0, 0, -1}> { y = )" +
                    call + " }"),
        {counting({1, 1, 4})});
  };
  EXPECT_THAT(
      result(
          R"(Resize<mode = "linear", coordinate_transformation_mode = "align_corners">(x, , s))"),
      ElementsAre(1, 4));
  EXPECT_THAT(result("Gemm<transB = 1, alpha = 2.0>(x, w, m)"), ElementsAre(15));
  EXPECT_THAT(result("Mod(x, m)"), ElementsAre(-2, -1, 0, -2));
  EXPECT_THAT(result("GatherND(x, at)"), ElementsAre(4));
}

TEST(NewOpsets, WhatTheGraphsOpsetCannotSayIsRefused) {
  const auto refuses = [](const std::string& call, const std::string& word) {
    expect_error(ErrorKind::kInput, {"node '", word}, [&] {
      import_text(24,
                  "(float[1,1,4,4] x) => (float y) <int64[4] n = {1, 1, 2, 2}, int64[8] pads = {0, "
                  "0, 0, 1, 0, 0, 0, 1}> { y = " +
                      call + " }");
    });
  };
  refuses("Resize<antialias = 1>(x, , , n)", "antialias");
  refuses(R"(Resize<keep_aspect_ratio_policy = "not_larger">(x, , , n))", "not_larger");
  refuses(R"(Pad<mode = "wrap">(x, pads))", "wrap");
  refuses("AveragePool<kernel_shape = [2, 2], dilations = [2, 2]>(x)", "dilations");
  refuses("Attention(x, x, x, , x, x)", "cache");
}

}  // namespace
}  // namespace quantc::testing
