#include <sys/resource.h>

#include "data/tensors/npy.h"
#include "onnx/export.h"
#include "testing/demo_commands.h"
#include "testing/graphs.h"

// The program as a user meets it, on the demo model.

namespace quantc::testing {
namespace {

using Commands = DemoCommands;

TEST_F(Commands, TheDemoModelKeepsItsAccuracy) {
  const fs::path data = "/usr/share/datasets/fashion-mnist";
  if (!fs::exists(data)) GTEST_SKIP() << "dataset-fashion-mnist is not installed";
  ASSERT_EQ(run_process({program_path("unpack-fashion-mnist"), data, at("")}).status, 0);
  const Json made =
      json({"quantize", "m.onnx", "--calib", "calib", "-o", "q.onnx", "--lib", "libm.so"});
  EXPECT_EQ(made["int8_macs_percent"], 100);
  EXPECT_EQ(made["float_nodes"], Json::array());
  EXPECT_LT(fs::file_size(at("q.onnx")), fs::file_size(at("m.onnx")) / 3);
  const Json scores =
      json({"eval", "libm.so", "--data", "test.txt", "--baseline", "m.onnx", "--max-drop", "0.5"});
  EXPECT_EQ(scores["samples"], 10'000);
  EXPECT_GT(scores["baseline_top1"], 91);
  EXPECT_GT(scores["top5"], 99);
  EXPECT_GT(scores["agreement"], 99);
  EXPECT_GT(scores["sqnr_db"], 30);
  EXPECT_EQ(json({"run", "libm.so", "test/0.png", "--labels",
                  "classes.txt"})["results"][0]["top"][0]["label"],
            "Ankle boot");
}

TEST_F(Commands, EveryWayToRunAQuantizedModelGivesTheSameBits) {
  json(quantizing({"--lib", "liba.so"}));
  const Json compiled = json({"compile", "q.onnx", "-o", "out/libb.so", "--name", "net", "--target",
                              "generic", "--batch", "3"});
  EXPECT_EQ(compiled["exact"], true);
  EXPECT_THAT(read_file(at("out/net.h")), HasSubstr("#define NET_OUTPUT_0_ELEMENTS 30\n"));
  json({"run", "q.onnx", "photos/0/0.png", "--engine", "reference", "-o", "reference"});
  for (const char* model : {"liba.so", "out/libb.so", "q.onnx"}) {
    EXPECT_EQ(json({"run", model, "photos/0/0.png", "-o", "native", "--threads", "2"})["engine"],
              "native");
    EXPECT_EQ(read_file(at("native/output_0.npy")), read_file(at("reference/output_0.npy")))
        << model;
  }
  json({"run", "q.onnx", "photos/0/0.png", "--engine", "float", "-o", "simulated"});
  expect_close({data::read_tensor_file(at("simulated/output_0.npy"))},
               {data::read_tensor_file(at("reference/output_0.npy"))}, 0.01F);
  const Json batched = json({"eval", "q.onnx", "--batch", "4", "--engine", "reference", "--data",
                             "photos", "--baseline", "m.onnx"});
  const Json single = json({"eval", "liba.so", "--data", "photos", "--baseline", "m.onnx"});
  EXPECT_EQ(batched["samples"], 6);
  EXPECT_EQ(batched["top5"], single["top5"]);
  EXPECT_NEAR(batched["sqnr_db"], single["sqnr_db"], 0.01);
}

TEST_F(Commands, RunTakesTensorsByNameOrPlaceAndRandomOnes) {
  Net net;
  Value* a = net.input({kUnknown, 2});
  put("two.onnx", onnx_io::export_onnx(net.finish({net.add("Sub", {a, net.input({2})})})));
  put("a.npy", data::to_npy(Tensor::of<float>({2, 2}, {5, 6, 7, 8})));
  put("b.npy", data::to_npy(Tensor::list<float>({1, 3})));
  json({"run", "two.onnx", "--input", "x1=b.npy", "a.npy", "-o", "out"});
  EXPECT_THAT(data::read_tensor_file(at("out/output_0.npy")).as_vector<float>(),
              ElementsAre(4, 3, 6, 5));
  const Json random = json({"run", "two.onnx", "--input", "random", "--batch", "4"});
  EXPECT_EQ(random["results"][0]["outputs"][0]["shape"], Json({4, 2}));
  EXPECT_EQ(random, json({"run", "two.onnx", "--input", "random", "--batch", "4"}));
  expect_refusal(2, {"run", "two.onnx", "--input", "a.npy"}, {"'x1'"});
  expect_refusal(3, {"run", "two.onnx", "--input", "b.npy", "a.npy"},
                 {"b.npy", "float32[2]", "float32[?x2]"});
}

TEST_F(Commands, BenchReportsEachModelInOrder) {
  json(quantizing());
  const Json models = json(
      {"bench", "m.onnx", "q.onnx", "--runs", "7", "--warmup", "0", "--threads", "1"})["models"];
  ASSERT_EQ(models.size(), 2);
  EXPECT_EQ(models[1]["path"], "q.onnx");
  for (const Json& model : models) {
    EXPECT_GT(model["min_ms"], 0);
    EXPECT_LE(model["min_ms"], model["median_ms"]);
    EXPECT_LE(model["median_ms"], model["p90_ms"]);
  }
}

TEST_F(Commands, InspectShowsEveryStage) {
  for (const auto& [stage, present, absent] : std::vector<std::array<std::string, 3>>{
           {"import", "BatchNormalization(", "Mul("},
           {"simplify", "Sqrt(", "BatchNormalization("},
           {"fold-constant", "Mul(", "Sqrt("},
           {"fold-scale-axis", "Conv(", "Mul("},
           {"annotate", "# 8-bit with the scale of", "QuantizeLinear("},
           {"calibrate", "QuantizeLinear(", "IntConv("},
           {"realize", "quantc.IntConv(", "Relu("},
           {"codegen", "depthwise<", "float_conv"}}) {
    const std::string text =
        quantc({"inspect", "m.onnx", "--after", stage, "--calib", "photos"}).output;
    EXPECT_THAT(text, HasSubstr(present)) << stage;
    EXPECT_THAT(text, ::testing::Not(HasSubstr(absent))) << stage;
  }
  json(quantizing({"--keep-float", "Gemm"}));
  const Json summary = json({"inspect", "q.onnx"});
  EXPECT_NEAR(summary["int8_macs_percent"], 99.99, 0.005);
  EXPECT_EQ(summary["float_nodes"].back()["reason"], "--keep-float Gemm");
}

TEST_F(Commands, TheSameInputsGiveTheSameFileAndTheSeedChoosesTheSamples) {
  const std::string first = quantized_bytes({"--calib-samples", "2"});
  EXPECT_TRUE(first == quantized_bytes({"--calib-samples", "2"}));
  EXPECT_FALSE(first == quantized_bytes({"--calib-samples", "2", "--seed", "5"}));
}

TEST_F(Commands, PreprocessingFlagsTravelInTheFile) {
  json({"quantize", "--mean", "0.25", "m.onnx", "--scale", "1/128", "--calib", "photos", "-o",
        "q.onnx"});
  const Json stored = json({"inspect", "q.onnx"})["preprocess"];
  EXPECT_EQ(stored["mean"], Json({0.25}));
  EXPECT_EQ(stored["scale"], 1.0 / 128);
  EXPECT_EQ(stored["std"], Json({0.353}));
}

TEST_F(Commands, CalibratesOnTensorsOfSeveralSizesAndKeepsDimensionsOpen) {
  Net net;
  put("open.onnx", onnx_io::export_onnx(
                       net.finish({net.conv(net.input({kUnknown, 1, kUnknown, kUnknown}), 2)})));
  for (const int64_t side : {4, 9})
    put(fmt::format("tensors/{}.npy", side),
        data::to_npy(*net.random({1, 1, side, side})->constant()));
  json({"quantize", "open.onnx", "--calib", "tensors", "-o", "q.onnx"});
  EXPECT_EQ(json({"inspect", "q.onnx"})["inputs"][0]["shape"], Json({-1, 1, -1, -1}));
  EXPECT_GT(json({"eval", "q.onnx", "--engine", "reference", "--data", "tensors", "--baseline",
                  "open.onnx"})["sqnr_db"],
            35);
  EXPECT_EQ(json({"compile", "q.onnx", "-o", "sources/"})["open_axes"].size(), 3);
}

using SlowCommands = DemoCommands;

TEST_F(SlowCommands, TenTimesTheImagesNeedNoMoreMemory) {
  for (int i = 0; i < 200; ++i)
    fs::copy_file(at("photos/0/0.png"), at(fmt::format("photos/0/copy{}.png", i)));
  const auto peak_after = [&](const char* samples) {
    json(
        quantizing({"--calib-method", "kl", "--shape", "1x1x256x256", "--calib-samples", samples}));
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_maxrss);
  };
  const double few = peak_after("20");
  EXPECT_LT(peak_after("200"), 1.1 * few);
}

}  // namespace
}  // namespace quantc::testing
