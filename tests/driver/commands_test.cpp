#include "data/npy.h"
#include "onnx/export.h"
#include "testing/command_line.h"
#include "testing/graphs.h"
#include "testing/images.h"

// The program as a user meets it, on the demo model.

namespace quantc::testing {
namespace {

class Commands : public CommandLine {
 protected:
  void SetUp() override {
    fs::copy_file(source_path("models/demo.onnx"), at("m.onnx"));
    for (int i = 0; i < 6; ++i)
      put(fmt::format("photos/{}/{}.png", i % 2, i), encode_png(patterned_image(30 + i, 40, 3, i)));
  }

  static Arguments quantizing(const Arguments& more = {}) {
    Arguments arguments{"quantize", "m.onnx", "--calib", "photos", "-o", "q.onnx"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  }

  std::string quantized_bytes(const Arguments& more = {}) const {
    json(quantizing(more));
    return read_file(at("q.onnx"));
  }
};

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
  expect_close({read_tensor_file(at("simulated/output_0.npy"))},
               {read_tensor_file(at("reference/output_0.npy"))}, 0.01F);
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
  put("two.onnx", export_onnx(net.finish({net.add("Sub", {a, net.input({2})})})));
  put("a.npy", to_npy(Tensor::of<float>({2, 2}, {5, 6, 7, 8})));
  put("b.npy", to_npy(Tensor::list<float>({1, 3})));
  json({"run", "two.onnx", "--input", "x1=b.npy", "a.npy", "-o", "out"});
  EXPECT_THAT(read_tensor_file(at("out/output_0.npy")).as_vector<float>(), ElementsAre(4, 3, 6, 5));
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
  put("open.onnx",
      export_onnx(net.finish({net.conv(net.input({kUnknown, 1, kUnknown, kUnknown}), 2)})));
  for (const int64_t side : {4, 9})
    put(fmt::format("tensors/{}.npy", side), to_npy(*net.random({1, 1, side, side})->constant()));
  json({"quantize", "open.onnx", "--calib", "tensors", "-o", "q.onnx"});
  EXPECT_EQ(json({"inspect", "q.onnx"})["inputs"][0]["shape"], Json({-1, 1, -1, -1}));
  EXPECT_GT(json({"eval", "q.onnx", "--engine", "reference", "--data", "tensors", "--baseline",
                  "open.onnx"})["sqnr_db"],
            35);
  expect_refusal(2, {"compile", "q.onnx", "-o", "libq.so"}, {"--shape x0=1x1x?x?"});
}

TEST_F(Commands, ACacheReplacesTheDataAndCanBeEdited) {
  const std::string fresh =
      quantized_bytes({"--calib-cache", "c.json", "--calib-method", "kl", "--std", "0.5"});
  EXPECT_EQ(json(quantizing({"--calib-cache", "c.json", "--std", "0.5"}))["from_cache"], true);
  fs::remove_all(at("photos"));
  const Arguments reuse{"quantize", "m.onnx", "--calib-cache", "c.json", "-o", "q.onnx"};
  json(reuse);
  EXPECT_TRUE(read_file(at("q.onnx")) == fresh);
  json({"quantize", "m.onnx", "--calib-cache", "c.json", "-o", "q.onnx", "--keep-float", "conv:1",
        "--no-float-outputs"});

  Json cache = Json::parse(read_file(at("c.json")));
  cache["ranges"]["input"] = {0, 255};
  put("c.json", cache.dump());
  json(reuse);
  EXPECT_THAT(quantc({"inspect", "q.onnx", "--after", "import"}).output,
              HasSubstr("QuantizeLinear(%input, float32(1), uint8(0))"));
  cache["ranges"]["input"] = {3, 1};
  put("c.json", cache.dump());
  expect_refusal(3, reuse, {"c.json", "'input'"});
}

TEST_F(Commands, ACacheOfFormatOneStillOpens) {
  EXPECT_EQ(
      json({"quantize", "m.onnx", "--calib-cache", source_path("tests/driver/demo-cache-v1.json"),
            "-o", "q.onnx"})["int8_macs_percent"],
      100);
}

TEST_F(Commands, AStaleCacheIsRefusedAndLeftAlone) {
  json(quantizing({"--calib-cache", "c.json"}));
  const std::string before = read_file(at("c.json"));
  const auto stale = [&](Arguments change, const std::string& word) {
    change.insert(change.end(), {"--calib-cache", "c.json"});
    expect_refusal(3, quantizing(change), {"c.json", "stale", word});
  };
  stale({"--calib-method", "kl"}, "--calib-method auto");
  stale({"--mean", "0"}, "preprocessing");
  stale({"--activations", "s8"}, "u8");
  stale({"--calib-samples", "3"}, "other data");
  put("photos/0/0.png", encode_png(patterned_image(9, 9, 1)));
  stale({}, "other data");
  std::string model = read_file(at("m.onnx"));
  model[model.size() / 2] ^= 1;
  put("m.onnx", model);
  stale({}, "another model");
  EXPECT_EQ(read_file(at("c.json")), before);
}

TEST_F(Commands, AFailedGateExitsFourWithItsResult) {
  json(quantizing({"--global-scale", "0.01", "--calib-method", "global-scale"}));
  EXPECT_EQ(json({"eval", "q.onnx", "--engine", "float", "--data", "photos", "--baseline", "m.onnx",
                  "--min-sqnr", "20"},
                 4)["passed"],
            false);
  EXPECT_EQ(json({"eval", "q.onnx", "--engine", "float", "--data", "photos/0", "--baseline",
                  "m.onnx", "--max-drop", "1"},
                 4)["passed"],
            false);
}

TEST_F(Commands, AnUnreadableImageIsSkippedWithOneWarning) {
  put("photos/1/broken.jpg", "not a picture");
  const ProcessResult result = quantc(quantizing({"--json"}));
  EXPECT_EQ(Json::parse(result.output)["calib_samples"], 6);
  EXPECT_THAT(result.errors,
              ::testing::MatchesRegex("warning: skipping photos/1/broken.jpg: [^\n]*\n"));
  EXPECT_EQ(json({"eval", "m.onnx", "--data", "photos"})["skipped"], 1);
  expect_refusal(3, {"run", "m.onnx", "photos/1/broken.jpg"}, {"broken.jpg"});
}

TEST_F(Commands, BadInputExitsThreeAndLeavesTheOutputAlone) {
  put("q.onnx", "precious");
  fs::create_directory(at("empty"));
  put("junk/a.png", "");
  put("junk/b.png", "");
  put("wrong/a.npy", to_npy(Tensor({DType::kF32, {1, 3, 28, 28}})));
  put("cut.onnx", read_file(at("m.onnx")).substr(0, 100'000));
  for (const char* model : {"absent.onnx", "cut.onnx", "photos/0/0.png", "photos"})
    expect_refusal(3, {"quantize", model, "--calib", "photos", "-o", "q.onnx"}, {model});
  for (const char* data : {"absent", "empty", "junk", "wrong"})
    expect_refusal(3, {"quantize", "m.onnx", "--calib", data, "-o", "q.onnx"}, {data});
  expect_refusal(3, quantizing({"--shape", "input=1x3x28x28"}), {"x3x28x28", "(Conv)"});
  expect_refusal(3, {"eval", "m.onnx", "--data", put("l.txt", "photos/0/0.png 10\n")},
                 {"0.png", "0 to 9"});
  expect_refusal(3, {"run", "m.onnx", "photos/0/0.png", "--labels", put("names.txt", "a\nb\n")},
                 {"names.txt", "10 classes"});
  EXPECT_EQ(read_file(at("q.onnx")), "precious");
  json({"quantize", "m.onnx", "--scheme", "relay", "-o", "r.onnx"});
  expect_refusal(3, {"quantize", "r.onnx", "--calib", "photos", "-o", "q.onnx"},
                 {"already quantized"});
}

TEST_F(Commands, WrongUsageExitsTwo) {
  expect_refusal(2, {}, {"--help"});
  expect_refusal(2, {"quantize", "m.onnx", "-o", "q.onnx"}, {"--calib"});
  expect_refusal(2, {"quantize", "m.onnx", "--calib", "photos", "-o", "./m.onnx"},
                 {"would replace"});
  expect_refusal(2, {"inspect", "m.onnx", "--after", "lunch"}, {"fold-scale-axis"});
  expect_refusal(2, {"eval", "m.onnx", "--data", "photos/0"}, {"--baseline"});
  for (const Arguments& mistake :
       std::vector<Arguments>{{"--calibb"},
                              {"--calib-method", "best"},
                              {"--calib-samples", "0"},
                              {"--calib-samples", "many"},
                              {"--keep-float", "nothing*"},
                              {"--global-scale", "4"},
                              {"--shape", "other=1x1x28x28"},
                              {"--shape", "1x28"},
                              {"--batch", "0"},
                              {"--threads", "-1"},
                              {"--std", "0"},
                              {"--target", "z80"},
                              {"--activations", ""},
                              {"--name", "9 lives", "--lib", "libm.so"}}) {
    expect_refusal(2, quantizing(mistake), {mistake[0]});
  }
  put("model.h", "// mine");
  expect_refusal(2, quantizing({"--lib", "libm.so"}), {"model.h", "--name"});
  EXPECT_FALSE(fs::exists(at("q.onnx")));
}

TEST_F(Commands, AMissingOrFailingCompilerExitsOneAndWritesNothing) {
  const std::string before = quantized_bytes();
  put("libm.so", "precious");
  const Arguments no_compiler{"PATH=/nowhere", "CXX="};
  expect_refusal(1, {"compile", "q.onnx", "-o", "libm.so"}, {"no C++ compiler", "apt install g++"},
                 no_compiler);
  expect_refusal(1, quantizing({"--lib", "libm.so", "--cxx", "g++-nonesuch"}), {"g++-nonesuch"});
  expect_refusal(1, {"compile", "q.onnx", "-o", "libm.so"}, {"true' does not answer"},
                 {"CXX=true"});
  EXPECT_EQ(quantc(quantizing({"--lib", "libm.so", "--weights", "per-tensor", "--cxx",
                               "g++ -include nonesuch.h"}))
                .status,
            1);
  EXPECT_EQ(read_file(at("libm.so")), "precious");
  EXPECT_TRUE(read_file(at("q.onnx")) == before);

  const ProcessResult fallback =
      quantc({"run", "q.onnx", "--input", "random", "--json"}, no_compiler);
  EXPECT_EQ(Json::parse(fallback.output)["engine"], "reference");
  EXPECT_THAT(fallback.errors, HasSubstr("warning: no C++ compiler"));
}

}  // namespace
}  // namespace quantc::testing
