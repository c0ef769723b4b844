// Each step of --calib-method auto, on a network made to need it, judged on samples that it never
// saw.

#include "codegen/lower/lower.h"
#include "codegen/plan/plan.h"
#include "execute/metrics.h"
#include "passes/bind_shapes.h"
#include "quantize/recovery/budget.h"
#include "quantize/recovery/rescue.h"
#include "quantize/rescale/rescale.h"
#include "support/json.h"
#include "testing/fidelity.h"
#include "testing/uneven_nets.h"

namespace quantc::testing {
namespace {

const Ops kEveryStep{"rounding",     "pixel-grid",      "equalization",
                     "smoothing",    "range-search",    "widening",
                     "safe-weights", "mixed-precision", "bias-correction"};

/// With every step skipped but `steps`.
QuantizationOptions recovering(const Ops& steps) {
  QuantizationOptions options;
  options.calib_method = "auto";
  std::ranges::copy_if(
      kEveryStep, std::back_inserter(options.skip_recovery),
      [&](const std::string& step) { return std::ranges::count(steps, step) == 0; });
  return options;
}

/// Of the realized file.
double unseen_db(const Graph& qdq, const Graph& source, std::span<const Tensors> feeds) {
  const Graph integer = realized(through_a_file(qdq));
  execute::SignalToNoise noise;
  for (const Tensors& feed : feeds)
    noise.add(run_plainly(source, feed)[0].values<float>(),
              run_plainly(integer, feed)[0].values<float>());
  return noise.decibels();
}

/// What `step` adds to `base`, in dB. The first 64 feeds calibrate, and the rest judge.
double gain_from(const std::string& step, const Graph& graph, const std::vector<Tensors>& feeds,
                 Ops base = {}) {
  const std::vector<Tensors> calibration(feeds.begin(), feeds.begin() + 64);
  const auto unseen = std::span(feeds).subspan(64);
  const double before =
      unseen_db(quantized_on(graph, calibration, recovering(base)), graph, unseen);
  base.push_back(step);
  return unseen_db(quantized_on(graph, calibration, recovering(base)), graph, unseen) - before;
}

double gain_from(const std::string& step, const Graph& graph, Ops base = {}) {
  return gain_from(step, graph, smooth_feeds(graph, 80), std::move(base));
}

/// Values that their own range quantizes exactly, so that weights alone cause error.
std::vector<Tensors> pixel_feeds(const Graph& graph, const std::vector<float>& means,
                                 const std::vector<float>& deviations) {
  std::vector<Tensors> feeds = smooth_feeds(graph, 80);
  for (Tensors& feed : feeds) {
    const auto values = feed[0].mutable_values<float>();
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t c = i * means.size() / values.size();
      values[i] =
          (std::clamp(std::rint(128 + 200 * values[i]), 0.0F, 255.0F) - means[c]) / deviations[c];
    }
  }
  return feeds;
}

TEST(Recovery, CompensatedRoundingRemovesMostOfTheWeightsError) {
  for (const int64_t groups : {1, 2}) {
    UnevenNet net;
    const Graph graph = net.finish({net.conv(net.input({1, 4, 8, 32}), 8, 7, {{"group", groups}})});
    EXPECT_GT(gain_from("rounding", graph, pixel_feeds(graph, {128}, {64})), 4) << groups;
  }
}

TEST(Recovery, NonSaturatingWeightsLetAvx2MultiplyBytesAtLittleCost) {
  UnevenNet net;
  Value* stem = net.relu(net.conv(net.input({1, 3, 16, 16}), 24, 3, {{"strides", Ints{2, 2}}}));
  const Graph graph = net.finish({net.conv(net.relu(net.conv(stem, 40, 1)), 16, 3)});
  const std::vector<Tensors> feeds = smooth_feeds(graph, 80);
  const auto kernels_with = [&](const Ops& steps) {
    const target::Target& target = target::find_target("x86-avx2");
    const Graph integers = realized(quantized_on(graph, feeds, recovering(steps)));
    Ops shapes;
    for (const auto& step : codegen::plan(integers, *codegen::backend_for(target)).steps) {
      if (step.choice) shapes.push_back(step.choice->shape);
    }
    return shapes;
  };
  using ::testing::Each;
  EXPECT_THAT(kernels_with({"rounding"}), Each(::testing::Not(HasSubstr("safe"))));
  const Ops safe = kernels_with({"rounding", "safe-weights"});
  ASSERT_EQ(safe.size(), 3);
  EXPECT_THAT(Ops(safe.begin() + 1, safe.end()), Each(HasSubstr("safe")));
  const auto error_with = [&](const Ops& steps) {
    const Graph qdq = quantized_on(graph, {feeds.begin(), feeds.begin() + 64}, recovering(steps));
    return std::pow(10, -unseen_db(qdq, graph, std::span(feeds).subspan(64)) / 20);
  };
  EXPECT_LT(error_with({"rounding", "safe-weights"}), error_with({"rounding"}) + 0.003);
}

TEST(Recovery, ThePixelGridLosesNothingOfNormalizedPixels) {
  // Weights of one size are exact, in any channel's units.
  std::vector<float> weights(size_t{3} * 27);
  for (size_t filter = 0; filter < 3; ++filter) std::fill_n(&weights[filter * 36], 9, 0.25F);
  const auto graph_with = [&](int64_t pad) {
    UnevenNet own;
    return own.finish(
        {own.add("Conv", {own.input({1, 3, 16, 32}), own.floats({3, 3, 3, 3}, weights)},
                 {{"pads", Ints(4, pad)}})});
  };
  const Graph unpadded = graph_with(0);
  EXPECT_GT(gain_from("pixel-grid", unpadded,
                      pixel_feeds(unpadded, {123.675F, 116.28F, 103.53F}, {58.4F, 57.1F, 57.4F})),
            30);
  EXPECT_GT(gain_from("pixel-grid", unpadded, pixel_feeds(unpadded, {127.5F}, {127.5F})), 30);

  const Graph padded = graph_with(1);
  const auto feeds = pixel_feeds(padded, {124, 116, 104}, {58.4F, 57.1F, 57.4F});
  EXPECT_GT(gain_from("pixel-grid", padded, feeds), 30);
  EXPECT_EQ(float_ops(through_a_file(quantized_on(padded, feeds, recovering({"pixel-grid"})))),
            Ops());
}

TEST(Recovery, EqualizationReachesIntoDepthwiseLayersPastAnyActivation) {
  for (const std::string activation : {"Relu", "Clip", "HardSwish"}) {
    UnevenNet net;
    Value* x = net.spread_out(net.conv(net.input({1, 8, 8, 16}), 16, 1), 200);
    x = activation == "Clip" ? net.add("Clip", {x, net.scalar(0), net.scalar(1)})
                             : net.add(activation, {x});
    const Graph graph = net.finish({net.level(x, 200)});
    EXPECT_GT(gain_from("equalization", graph), 15) << activation;
    EXPECT_EQ(float_ops(through_a_file(quantized(graph, recovering(kEveryStep), 32))), Ops())
        << activation;
  }
}

TEST(Recovery, ForOnnxRuntimeATwinConvolutionCarriesChannelScalesPastAHardSwish) {
  UnevenNet net;
  Value* x = net.add("HardSwish", {net.spread_out(net.conv(net.input({1, 8, 8, 16}), 16, 1), 200)});
  const Graph graph = net.finish({net.level(x, 200)});
  const std::vector<Tensors> feeds = smooth_feeds(graph, 48);
  const auto for_onnxruntime = [&](const Ops& steps) {
    QuantizationOptions options = recovering(steps);
    options.for_runtime = "onnxruntime";
    return quantized_on(graph, {feeds.begin(), feeds.begin() + 40}, options);
  };
  const Graph plain = for_onnxruntime({});
  const Graph equalized = for_onnxruntime({"equalization", "bias-correction"});
  EXPECT_EQ(std::ranges::count(ops_of(plain), "Conv"), 2);
  EXPECT_EQ(std::ranges::count(ops_of(equalized), "Conv"), 3);
  for (const Graph* qdq : {&plain, &equalized})
    EXPECT_EQ(std::ranges::count(ops_of(*qdq), "HardSwish"), 0);
  const auto unseen = std::span(feeds).subspan(40);
  EXPECT_GT(unseen_db(equalized, graph, unseen), unseen_db(plain, graph, unseen) + 12);
}

TEST(Recovery, EqualizationCrossesResidualsAndGates) {
  UnevenNet net;
  Value* x = net.input({1, 8, 8, 16});
  Value* stream = net.relu(net.spread_out(net.conv(x, 16, 3), 100));
  stream = net.relu(
      net.add("Add", {net.spread_out(net.conv(net.level(stream, 100), 16, 1), 100), stream}));
  Value* gate = net.add("Sigmoid", {net.conv(net.add("GlobalAveragePool", {stream}), 16, 1)});
  const Graph graph = net.finish({net.level(net.add("Mul", {stream, gate}), 100)});
  EXPECT_GT(gain_from("equalization", graph), 12);
  EXPECT_EQ(float_ops(through_a_file(quantized(graph, recovering(kEveryStep), 32))), Ops());
}

TEST(Recovery, EqualizationFollowsAFloatActivation) {
  UnevenNet net;
  Value* x = net.add("InstanceNormalization", {net.conv(net.input({1, 8, 8, 16}), 16, 1),
                                               net.random({16}, 1, 2), net.random({16})});
  const Graph graph = net.finish({net.level(net.add("HardSwish", {net.spread_out(x, 200)}), 200)});
  EXPECT_GT(gain_from("equalization", graph), 15);
}

TEST(Recovery, EqualizationCrossesTheHeadsOfAttention) {
  for (const bool is_joint : {false, true}) {
    UnevenNet net;
    Value* x = net.input({1, 12, 32});
    const auto project = [&](Value* from, int64_t filters) {
      return net.add("MatMul", {from, net.random({32, filters}, -0.3F, 0.3F)});
    };
    const auto transposed = [&](Value* from, const Ints& order) {
      return net.add("Transpose", {from}, {{"perm", order}});
    };
    const auto heads = [&](Value* from, const Ints& order) {
      return transposed(net.add("Reshape", {from, net.ints({1, 12, 4, 8})}), order);
    };
    Value* values = net.spread_out(project(x, 32), 200);
    if (is_joint) {
      Value* both = net.add("Concat", {project(x, 32), values}, {{"axis", int64_t{2}}});
      both = transposed(net.add("Reshape", {both, net.ints({1, 12, 2, 4, 8})}), {2, 0, 3, 1, 4});
      values = net.add("Gather", {both, net.constant(Tensor::scalar(int64_t{1}))});
    } else {
      values = heads(values, {0, 2, 1, 3});
    }
    Value* scores = net.add(
        "MatMul", {heads(project(x, 32), {0, 2, 1, 3}), heads(project(x, 32), {0, 2, 3, 1})});
    Value* mixed = net.add("MatMul", {net.add("Softmax", {scores}), values});
    mixed = net.add("Reshape", {transposed(mixed, {0, 2, 1, 3}), net.ints({1, 12, 32})});
    const Graph graph = net.finish({project(net.spread_out(mixed, 1 / 200.0F), 32)});
    EXPECT_GT(gain_from("equalization", graph), 15) << is_joint;
  }
}

/// A LayerNorm with one outsize channel, and weights that make up for it.
std::pair<Value*, Value*> norm_with_an_outlier(UnevenNet& net, int64_t filters) {
  std::vector<float> scales(32, 1);
  scales[5] = 60;
  Tensor weights = net.random({32, filters})->constant()->clone();
  for (float& weight : weights.mutable_values<float>().subspan(5 * filters, filters)) weight /= 60;
  Value* x = net.add("LayerNormalization",
                     {net.input({1, 12, 32}), net.floats({32}, scales), net.random({32})});
  return {x, net.constant(weights)};
}

TEST(Recovery, SmoothingMovesALayerNormsOutliersIntoTheWeights) {
  UnevenNet net;
  const auto [x, weights] = norm_with_an_outlier(net, 24);
  EXPECT_GT(gain_from("smoothing", net.finish({net.add("MatMul", {x, weights})})), 12);
}

TEST(Recovery, SmoothingReachesALayerBesideAResidualAndAddsNoStep) {
  for (const bool adds_a_position_code : {false, true}) {
    UnevenNet net;
    const auto [x, weights] = norm_with_an_outlier(net, 32);
    Value* data = adds_a_position_code ? net.add("Add", {x, net.input({1, 12, 32})}) : x;
    Value* layer = net.add("MatMul", {data, weights});
    const Graph graph = net.finish(
        {layer, net.add("LayerNormalization",
                        {net.add("Add", {x, net.add("Tanh", {layer})}), net.random({32})})});
    EXPECT_GT(gain_from("smoothing", graph), 12) << adds_a_position_code;
    const auto steps_with = [&](const Ops& steps) {
      const Graph integers = realized(through_a_file(quantized(graph, recovering(steps), 32)));
      return codegen::plan(integers, *codegen::backend_for(target::find_target("generic")))
          .steps.size();
    };
    EXPECT_EQ(steps_with({"smoothing"}), steps_with({}));
  }
}

TEST(Recovery, RangeSearchClipsWhatTheOutputDoesNotNeed) {
  UnevenNet net;
  // The first channel is fifty times the others, and nothing reads it.
  std::vector<float> factors(8, 1);
  factors[0] = 50;
  Value* x =
      net.add("Mul", {net.conv(net.input({1, 4, 8, 16}), 8, 1), net.floats({8, 1, 1}, factors)});
  Tensor weights = net.random({4, 8, 1, 1})->constant()->clone();
  for (size_t filter = 0; filter < 4; ++filter) weights.mutable_values<float>()[filter * 8] = 0;
  EXPECT_GT(gain_from("range-search", net.finish({net.add("Conv", {x, net.constant(weights)})})),
            15);
}

TEST(Recovery, BiasCorrectionRemovesTheMeanErrorOfEachKindOfLayer) {
  for (const std::string op : {"Conv", "ConvTranspose", "MatMul"}) {
    UnevenNet net;
    Value* x = net.input({1, 64, 4, 64});
    x = op == "MatMul"
            ? net.add("Add", {net.add(op, {x, net.random({64, 8})}), net.random({8})})
            : net.add(op, {x, net.random(op == "Conv" ? Shape{8, 64, 1, 1} : Shape{64, 8, 1, 1})});
    const Graph graph = net.finish({net.relu(x)});
    std::vector<Tensors> feeds = smooth_feeds(graph, 80);
    for (Tensors& feed : feeds) {
      for (float& value : feed[0].mutable_values<float>()) value = 1 + value / 16;
    }
    EXPECT_GT(gain_from("bias-correction", graph, feeds), 5) << op;
  }
}

TEST(Recovery, ACheapLayerThatCausesMostOfTheErrorStaysFloatAndSaysWhy) {
  UnevenNet net;
  Value* x = net.conv(net.relu(net.conv(net.input({1, 32, 12, 16}), 64, 3)), 8, 3);
  x = net.add("Flatten", {net.add("GlobalAveragePool", {x})});
  // Its weights cancel, which none of 8 bits can do.
  Tensor weights = net.random({4, 9})->constant()->clone();
  for (size_t filter = 0; filter < 4; ++filter)
    weights.mutable_values<float>()[filter * 9 + 8] = 300;
  x = net.add("Pad", {x, net.ints({0, 0, 0, 1})});
  const Graph graph = net.finish({net.add("Gemm", {x, net.constant(weights)}, {{"transB", 1}})});
  EXPECT_GT(gain_from("mixed-precision", graph), 15);
  const Graph qdq = quantized(graph, recovering({"mixed-precision"}), 32);
  const Json kept = Json::parse(qdq.metadata.at("quantc.kept_float"));
  ASSERT_EQ(kept.size(), 1);
  EXPECT_THAT(kept["Gemm0"].get<std::string>(), HasSubstr("% of the error"));
}

TEST(Recovery, ActivationsComeBeforeTheOneRoundingUnlessSkipped) {
  UnevenNet net;
  Value* x = net.add("Add", {net.conv(net.input({1, 8, 8, 16}), 16, 1), net.scalar(-4)});
  const Graph graph = net.finish({net.conv(net.add("Sigmoid", {x}), 8, 1)});
  QuantizationOptions options = recovering({});
  const auto tables = [&] {
    return std::ranges::count(ops_of(realized(quantized(graph, options))), "quantc.IntTable");
  };
  EXPECT_EQ(tables(), 0);
  options.skip_recovery.emplace_back("fused-activations");
  EXPECT_EQ(tables(), 1);
}

TEST(Recovery, AHeldBackSampleCountsForTheRangesInTheEnd) {
  UnevenNet net;
  const Graph graph =
      net.finish({net.conv(net.relu(net.conv(net.input({1, 4, 8, 8}), 8, 3)), 8, 3)});
  for (size_t loud = 0; loud < 4; ++loud) {
    std::vector<Tensors> feeds = smooth_feeds(graph, 4);
    for (float& value : feeds[loud][0].mutable_values<float>()) value *= 10;
    EXPECT_GT(worst_db(quantized_on(graph, feeds, recovering(kEveryStep)), graph, feeds[loud]), 28)
        << loud;
  }
}

TEST(Recovery, SamplesOfSeveralSizesAreAllUsed) {
  UnevenNet net;
  Value* x = net.relu(net.spread_out(net.conv(net.input({1, 4, kUnknown, kUnknown}), 8, 3), 100));
  const Graph graph = net.finish({net.level(x, 100)});
  std::vector<Tensors> feeds(24);
  for (int i = 0; i < 24; ++i)
    feeds[i] = {*Net(i).random({1, 4, 6 + i % 3, 9 + i % 2})->constant()};
  const Graph qdq = through_a_file(quantized_on(graph, feeds, recovering(kEveryStep)));
  EXPECT_EQ(qdq.outputs()[0].value->shape(), (Shape{1, 8, kUnknown, kUnknown}));
  const auto run = [&](const Graph& open) {
    return run_plainly(passes::bind_shapes(open, shapes_of(feeds[5])), feeds[5])[0];
  };
  EXPECT_GT(sqnr_db(run(qdq), run(graph)), 30);
}

TEST(TimeBudget, AnOfferThatOverstatesItsErrorDoesNotEndTheSpending) {
  std::vector<quantization::WideningOffer> offers;
  for (const auto& [name, error] : {std::pair{"a", 0.012}, {"b", 0.006}, {"c", 0.006}})
    offers.push_back({{{name, {0, 1}}}, error, 0.04});
  quantization::Recipe recipe;
  quantization::spend_time(offers, 0.1, 0.1, 0.01, recipe);
  EXPECT_THAT(recipe.wide, ElementsAre("a", "b"));
  EXPECT_FALSE(quantization::spend_time(offers, 0.1, 0.05, 0.01, recipe));
  EXPECT_TRUE(quantization::spend_time(offers, 0.13, 0.05, 0.01, recipe));
}

TEST(Rescue, LayersThatAreRankedTooLowBringNoOthersAlong) {
  std::vector<quantization::MeasuredLayer> layers(90);
  for (size_t i = 0; i < layers.size(); ++i) layers[i].result = std::to_string(i);
  const std::set<std::string> needed{"0", "41", "87"};
  std::set<std::string> kept;
  EXPECT_TRUE(quantization::has_enough_among(layers, [&](auto chosen) {
    std::set<std::string> names;
    for (const quantization::MeasuredLayer& layer : chosen) names.insert(layer.result);
    if (!std::ranges::includes(names, needed)) return false;
    kept = names;
    return true;
  }));
  EXPECT_EQ(kept, needed);
}

TEST(Rescaling, ScalesThatWouldChangeTheOutputsAreRefused) {
  Net net;
  Value* x = net.conv(net.input({1, 2, 4, 4}), 3);
  Graph graph = net.finish({net.conv(net.add("Tanh", {x}), 3)});
  expect_error(ErrorKind::kInput, {x->name()}, [&] {
    quantization::rescale(graph, {{1, 2, 4, 4}},
                          {.shifts = {}, .channel_scales = {{x->name(), {8, 0, 0}}}});
  });
}

}  // namespace
}  // namespace quantc::testing
