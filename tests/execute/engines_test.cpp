#include <cmath>

#include "execute/float_engine.h"
#include "execute/metrics.h"
#include "testing/graphs.h"

namespace quantc::testing {
namespace {

TEST(FloatEngine, AgreesWithThePortableKernels) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    Net net(seed);
    const int64_t channels = int64_t{2} * net.between(1, 12);
    Value* stem = net.relu(net.conv(net.input({net.between(1, 2), 3, net.between(9, 14), 11}),
                                    channels, 3, {{"pads", Ints{0, 1, 2, 1}}}));
    Value* branch = net.conv(stem, channels, 3, {{"group", seed % 2 == 0 ? 2 : channels}});
    Value* sum =
        net.add("Clip", {net.add("Add", {stem, branch}), net.scalar(-0.5F), net.scalar(2)});
    Value* dilated = net.conv(sum, 5, 3, {{"dilations", Ints{2, 1}}, {"strides", Ints{1, 2}}});
    const Attributes window{{"kernel_shape", Ints{3, 2}},
                            {"strides", Ints{2, 2}},
                            {"pads", Ints{1, 0, 1, 1}},
                            {"ceil_mode", net.between(0, 1)}};
    Value* pooled = net.add("AveragePool", {net.add("MaxPool", {sum}, window)}, window);
    Value* scores = net.dense(net.add("Flatten", {net.add("GlobalAveragePool", {pooled})}), 7);
    const Graph graph = net.finish(
        {scores, dilated, stem, net.add("MatMul", {pooled, net.random({pooled->shape()[3], 3})})});
    const auto engine = execute::make_float_engine(graph.clone());
    for (uint64_t run = 0; run < 2; ++run)
      expect_close(engine->run(random_inputs(graph, run)),
                   run_plainly(graph, random_inputs(graph, run)));
  }
}

TEST(FloatEngine, AgreesWithThePortableDepthwiseKernel) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Net net(seed);
    const auto pair = [&](int most) { return Ints{net.between(1, most), net.between(1, most)}; };
    const Ints window = pair(5);
    Value* x = net.input({2, 3, net.between(13, 20), net.between(13, 90)});
    const Graph graph = net.finish(
        {net.add("Conv", {x, net.random({3, 1, window[0], window[1]}), net.random({3})},
                 {{"group", 3},
                  {"strides", pair(4)},
                  {"dilations", pair(3)},
                  {"pads", Ints{net.between(0, 4), net.between(0, 4), 1, net.between(0, 4)}}})});
    expect_close(execute::make_float_engine(graph.clone())->run(random_inputs(graph)),
                 run_plainly(graph, random_inputs(graph)));
  }
}

TEST(FloatEngine, ObserversSeeValuesThatWouldBeFusedAway) {
  Net net;
  Value* conv = net.conv(net.input({1, 3, 4, 4}), 5);
  const Graph graph = net.finish({net.relu(conv)});
  std::vector<float> seen;
  execute::make_float_engine(
      graph.clone(),
      {{conv->name(),
        [&](std::span<const float> values) { seen.assign(values.begin(), values.end()); }}})
      ->run(random_inputs(graph));
  expect_close({Tensor::of(conv->shape(), seen)},
               {run_plainly(net.finish({conv}), random_inputs(graph))[1]});
}

TEST(Metrics, TopClassesBreakTiesByPositionAndPutNanLast) {
  const std::vector<float> scores{NAN, 2, 5, 2, -1};
  EXPECT_THAT(execute::top_classes(scores, 9), ElementsAre(2, 1, 3, 4, 0));
}

TEST(Metrics, OnlyOneAxisOfScoresMakesAClassifier) {
  EXPECT_EQ(execute::class_count({DType::kF32, {4, 10, 1, 1}}), 10);
  EXPECT_EQ(execute::class_count({DType::kF32, {1, 10, 4}}), 0);
  EXPECT_EQ(execute::class_count({DType::kF32, {4, 1}}), 0);
}

TEST(Metrics, SignalToNoiseIsInDecibelsAndAlwaysFinite) {
  const auto ratio = [](float result) {
    return sqnr_db(Tensor::scalar(result), Tensor::scalar(100.0F));
  };
  EXPECT_NEAR(ratio(101), 40, 1e-9);
  EXPECT_EQ(ratio(100), 200);
  EXPECT_EQ(ratio(NAN), -200);
}

}  // namespace
}  // namespace quantc::testing
