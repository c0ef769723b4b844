// auto, the gates, --per-layer and the warnings about data, from the command line.

#include "data/dataset.h"
#include "data/tensors/npy.h"
#include "onnx/export.h"
#include "support/text.h"
#include "testing/demo_commands.h"
#include "testing/fashion_commands.h"
#include "testing/uneven_nets.h"

namespace quantc::testing {
namespace {

using ::testing::Not;
using Fashion = FashionCommands;

TEST_F(Fashion, AutoBeatsMinMaxOnUnseenImagesAndRepeatsItself) {
  const Json minmax = json(quantizing({"--data", "test.txt", "--calib-method", "minmax"}));
  const Json recovered =
      json(quantizing({"--data", "test.txt", "--threads", "2", "--calib-cache", "c.json"}));
  EXPECT_GT(recovered["sqnr_db"], minmax["sqnr_db"].get<double>() + 3);
  EXPECT_EQ(recovered["exact"], true);

  const std::string bytes = read_file(at("q.onnx"));
  EXPECT_EQ(json({"quantize", "m.onnx", "--calib-cache", "c.json", "-o", "q.onnx"})["recovery"],
            recovered["recovery"]);
  EXPECT_TRUE(read_file(at("q.onnx")) == bytes);
  json(quantizing({"--threads", "1"}));
  EXPECT_TRUE(read_file(at("q.onnx")) == bytes);
  json(quantizing({"--seed", "1"}));
  EXPECT_FALSE(read_file(at("q.onnx")) == bytes);
}

TEST_F(Fashion, AGateReturnsLayersToFloatUntilItHolds) {
  const Arguments gated{"--data",    "test.txt",   "--calib-method", "minmax",
                        "--weights", "per-tensor", "--weight-bits",  "7"};
  const double plain = json(quantizing(gated))["sqnr_db"];
  Arguments stricter = quantizing(gated);
  stricter.insert(stricter.end(), {"--min-sqnr", std::to_string(plain + 2)});
  const Json mended = json(stricter);
  EXPECT_GE(mended["int8_macs_percent"], 50);
  EXPECT_LT(mended["int8_macs_percent"], 100);
  EXPECT_THAT(mended["float_nodes"].dump(), HasSubstr("the accuracy gate needed it"));
  const Json alone = json({"eval", "q.onnx", "--data", "test.txt", "--baseline", "m.onnx",
                           "--min-sqnr", stricter.back()});
  EXPECT_EQ(alone["sqnr_db"], mended["sqnr_db"]);
  EXPECT_EQ(alone["top1"], mended["top1"]);
}

TEST_F(Fashion, AGateThatCannotHoldExitsWith4AndWritesOnlyTheReport) {
  put("q.onnx", "an earlier file");
  const Json labelled = json(
      coarsely({"--data", "test.txt", "--max-drop", "-5", "--report", "r.html", "--lib", "l.so"}),
      4);
  EXPECT_EQ(labelled["passed"], false);
  EXPECT_THAT(labelled["failed_gates"].dump(), HasSubstr("top-1 fell"));
  EXPECT_EQ(read_file(at("q.onnx")), "an earlier file");
  EXPECT_FALSE(fs::exists(at("l.so")));
  EXPECT_THAT(read_file(at("r.html")), HasSubstr("gate failed"));
}

/// A folder of tensors, data/, for a model that is saved as m.onnx.
class MadeUp : public CommandLine {
 protected:
  void save(const Graph& graph, int samples = 40) {
    put("m.onnx", onnx_io::export_onnx(graph));
    int count = 0;
    for (const Tensors& feed : smooth_feeds(graph, samples))
      put(fmt::format("data/{}.npy", count++), data::to_npy(feed[0]));
  }

  Json quantize(Arguments more, int status = 0) const {
    more.insert(more.begin(), {"quantize", "m.onnx", "--calib", "data", "-o", "q.onnx"});
    return json(more, status);
  }

  static Arguments evaluating(Arguments more) {
    more.insert(more.begin(), {"eval", "q.onnx", "--data", "data", "--baseline", "m.onnx",
                               "--engine", "reference"});
    return more;
  }

  /// Class scores, through one small layer, named `name`, whose data min-max ruins.
  static Graph with_a_weak_layer(const std::string& name) {
    UnevenNet net;
    Value* x = net.relu(
        net.spread_out(net.conv(net.relu(net.conv(net.input({1, 4, 4, 16}), 16, 3)), 16, 3), 500));
    x = net.level(x, 500);
    x->producer()->input(0)->producer()->name = name;
    return net.finish({net.add("Flatten", {net.conv(x, 2, 1)})});
  }
};

TEST_F(MadeUp, PerLayerNamesTheWeakLayerInALineThatAShellTakes) {
  const std::string name = "-it's [the] weak *one; $(touch ran)";
  save(with_a_weak_layer(name));
  quantize({"--calib-method", "minmax"});
  const Json result = json(evaluating({"--per-layer"}));
  const Json& layers = result["layers"];
  ASSERT_EQ(layers.size(), 4);
  EXPECT_EQ(layers[0]["name"], name);
  EXPECT_GT(layers[0]["share_percent"], 90);
  EXPECT_LT(layers[0]["own_db"], 15);
  const auto last =
      std::ranges::find_if(layers, [](const Json& layer) { return layer["name"] == "Conv3"; });
  EXPECT_GT((*last)["own_db"], 30);
  EXPECT_NEAR((*last)["accumulated_db"], result["sqnr_db"], 1.5);

  const std::string line = result["keep_float"];
  EXPECT_TRUE(quantc(evaluating({"--per-layer"})).output.ends_with("\n" + line + "\n"));
  const std::string command = shell_word(program_path("quantc").string()) +
                              " quantize m.onnx --calib data --calib-method minmax -o q.onnx " +
                              line;
  ASSERT_EQ(run_process({"bash", "-c", command}, at("")).status, 0);
  EXPECT_FALSE(fs::exists(at("ran")));
  EXPECT_GT(json(evaluating({}))["sqnr_db"], result["sqnr_db"].get<double>() + 15);
}

TEST_F(MadeUp, AStepThatHurtsTheHeldBackSamplesIsDropped) {
  UnevenNet net;
  const Graph graph = net.finish({net.conv(net.input({1, 64, 4, 16}), 8, 1)});
  save(graph);
  // The ten samples that are held back lie below zero and the others above, so that correcting the
  // mean error of those doubles that of these.
  data::Dataset data = data::Dataset::open(at("data"));
  data.shuffle(0);
  for (size_t i = 0; i < data.samples.size(); ++i) {
    const float mean = i < 10 ? -1 : 1;
    write_file(data.samples[i].path,
               data::to_npy(*net.random({1, 64, 4, 16}, mean - 0.1F, mean + 0.1F)->constant()));
  }
  const std::string others = "rounding,range-search,mixed-precision";
  const Json steps = quantize({"--skip-recovery", others})["recovery"];
  EXPECT_EQ(steps.back()["name"], "bias-correction");
  EXPECT_EQ(steps.back()["kept"], false);
  const Json tried = json(evaluating({}))["sqnr_db"];
  quantize({"--skip-recovery", others + ",bias-correction"});
  EXPECT_EQ(json(evaluating({}))["sqnr_db"], tried);
}

TEST_F(MadeUp, PerLayerSeesThroughEqualization) {
  save(with_a_weak_layer("weak"));
  quantize({});
  const Json result = json(evaluating({"--per-layer"}));
  for (const Json& layer : result["layers"]) EXPECT_GT(layer["accumulated_db"], 28) << layer;
}

TEST_F(MadeUp, WithoutLabelsTheDropIsDisagreement) {
  save(with_a_weak_layer("weak"));
  quantize({"--calib-method", "minmax"});
  EXPECT_THAT(json(evaluating({"--max-drop", "15"}), 4)["failed_gates"].dump(),
              HasSubstr("agreement fell"));
  const Json mended = quantize({"--calib-method", "minmax", "--data", "data", "--max-drop", "15"});
  EXPECT_GE(mended["agreement"], 85);
  EXPECT_THAT(mended["float_nodes"].dump(), HasSubstr("\"weak\""));
  EXPECT_GT(mended["int8_macs_percent"], 90);
}

TEST_F(MadeUp, BoxesCannotHideDeadScores) {
  // One layer gives both, and rounding its result leaves the scores nothing.
  UnevenNet net;
  std::vector<float> sizes(10, 0.1F);
  std::fill_n(sizes.begin(), 4, 400.0F);
  Value* x = net.add("MatMul", {net.input({1, 50, 16}), net.random({16, 10}, 0.5F, 1)});
  save(net.finish({net.add("Mul", {x, net.floats({10}, sizes)})}));
  quantize({"--calib-method", "minmax", "--no-float-outputs"});
  const Json dead = json(evaluating({"--min-sqnr", "20"}), 4);
  EXPECT_GT(dead["sqnr_db"], 30);
  EXPECT_THAT(dead["failed_gates"].dump(), HasSubstr("y0[:, :, 4:10]"));
  ASSERT_EQ(dead["outputs_sqnr"].size(), 3);
  EXPECT_EQ(dead["outputs_sqnr"][1]["slice"], "[:, :, 0:4]");
  EXPECT_LT(dead["outputs_sqnr"][2]["sqnr_db"], 1);
  // Data on which all answers are 0 gets the same slices.
  put("blank/0.npy", data::to_npy(Tensor({DType::kF32, {1, 50, 16}})));
  EXPECT_EQ(json({"eval", "q.onnx", "--baseline", "m.onnx", "--data",
                  "blank"})["outputs_sqnr"][1]["slice"],
            "[:, :, 0:4]");

  quantize({"--data", "data", "--min-sqnr", "20"});
  expect_refusal(2,
                 {"quantize", "m.onnx", "--calib", "data", "-o", "n.onnx", "--data", "data",
                  "--max-drop", "1"},
                 {"--max-drop", "--min-sqnr"});
}

using AccuracyFlags = DemoCommands;

TEST_F(AccuracyFlags, MistakesAreWrongUsage) {
  expect_refusal(2, quantizing({"--max-drop", "1"}), {"--data"});
  expect_refusal(2, quantizing({"--skip-recovery", "rounding,bias"}),
                 {"'bias'", "bias-correction"});
  expect_refusal(2, quantizing({"--skip-recovery", "rounding", "--calib-method", "kl"}), {"auto"});
  expect_refusal(2, quantizing({"--for", "tflite"}), {"--for", "openvino"});
  expect_refusal(2, quantizing({"--for", "tensorrt", "--activations", "u8"}), {"s8"});
  expect_refusal(2, quantizing({"--weight-bits", "4"}), {"--weight-bits"});
  expect_refusal(2, quantizing({"--report", "m.onnx"}), {"m.onnx"});
  expect_refusal(2, quantizing({"--report", "q.onnx"}), {"q.onnx"});
  expect_refusal(2, {"eval", "m.onnx", "--data", "photos", "--per-layer"}, {"--baseline"});
  expect_refusal(2, {"eval", "m.onnx", "--data", "photos", "--baseline", "m.onnx", "--per-layer"},
                 {"--per-layer"});
  EXPECT_FALSE(fs::exists(at("q.onnx")));
}

TEST_F(Fashion, DataThatLooksWrongGetsAWarning) {
  const auto warnings = [&](const std::string& data, Arguments more = {}) {
    more.insert(more.begin(), {"quantize", "m.onnx", "--calib", data, "-o", "q.onnx"});
    const ProcessResult result = quantc(more);
    EXPECT_EQ(result.status, 0) << result.errors;
    return result.errors;
  };
  EXPECT_THAT(warnings("calib", {"--calib-samples", "32"}), Not(HasSubstr("warning")));
  for (const char* method : {"auto", "minmax"})
    EXPECT_THAT(warnings("calib", {"--calib-samples", "5", "--calib-method", method}),
                HasSubstr("5 samples are too few"));
  EXPECT_THAT(warnings("calib", {"--calib-samples", "32", "--scale", "1"}),
              HasSubstr("its own preprocessing gives"));

  for (int i = 0; i < 32; ++i) {
    data::Image image = patterned_image(28, 28, 1);
    put(fmt::format("copies/{}.png", i), encode_png(image));
    image.pixels[i] ^= 4U;
    put(fmt::format("frames/{}.png", i), encode_png(image));
    image = patterned_image(28, 28, 1, i);
    put(fmt::format("raw/{}.npy", i),
        data::to_npy(Tensor::of({1, 1, 28, 28},
                                std::vector<float>(image.pixels.begin(), image.pixels.end()))));
    for (uint8_t& pixel : image.pixels) pixel /= 16;
    put(fmt::format("dark/{}.png", i), encode_png(image));
  }
  EXPECT_THAT(warnings("copies"), HasSubstr("only 1 of 32 differ"));
  EXPECT_THAT(warnings("frames", {"--calib-method", "minmax"}), HasSubstr("all alike"));
  expect_refusal(3, {"quantize", "m.onnx", "--calib", "raw", "-o", "q.onnx"}, {"hold 0 to 255"});
  EXPECT_THAT(warnings("dark"), AllOf(HasSubstr("dark, or masks"), Not(HasSubstr("all alike"))));
}

}  // namespace
}  // namespace quantc::testing
