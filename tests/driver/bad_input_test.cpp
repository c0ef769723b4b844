#include "data/tensors/npy.h"
#include "testing/demo_commands.h"

// One clear message, the right exit status, and no damaged output.

namespace quantc::testing {
namespace {

using BadInput = DemoCommands;

TEST_F(BadInput, AFailedGateExitsFourWithItsResult) {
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

TEST_F(BadInput, ImplausiblePreprocessingGetsOneWarning) {
  const std::string errors =
      quantc(quantizing({"--data", "photos", "--mean", "500", "--scale", "0.1"})).errors;
  for (const char* text : {"preprocessing: ", "which is implausible"}) {
    EXPECT_THAT(errors, HasSubstr(text));
    EXPECT_EQ(errors.find(text), errors.rfind(text)) << errors;
  }
}

TEST_F(BadInput, AnUnreadableImageIsSkippedWithOneWarning) {
  put("photos/1/broken.jpg", "not a picture");
  const ProcessResult result = quantc(quantizing({"--json"}));
  EXPECT_EQ(Json::parse(result.output)["calib_samples"], 6);
  EXPECT_THAT(result.errors,
              ::testing::MatchesRegex(
                  "preprocessing: [^\n]*\nwarning: skipping photos/1/broken.jpg: [^\n]*\n"
                  "warning: photos: 6 samples are too few[^\n]*\n"));
  EXPECT_EQ(json({"eval", "m.onnx", "--data", "photos"})["skipped"], 1);
  expect_refusal(3, {"run", "m.onnx", "photos/1/broken.jpg"}, {"broken.jpg"});
}

TEST_F(BadInput, BadInputExitsThreeAndLeavesTheOutputAlone) {
  put("q.onnx", "precious");
  fs::create_directory(at("empty"));
  put("junk/a.png", "");
  put("junk/b.png", "");
  put("wrong/a.npy", data::to_npy(Tensor({DType::kF32, {1, 3, 28, 28}})));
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

TEST_F(BadInput, WrongUsageExitsTwo) {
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

TEST_F(BadInput, AMissingOrFailingCompilerExitsOneAndWritesNothing) {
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
