// Models that are fed tensors: several inputs, .npz files, --expect and --dynamic.

#include "data/tensors/npy.h"
#include "onnx/export.h"
#include "testing/demo_commands.h"
#include "testing/graphs.h"

namespace quantc::testing {
namespace {

class TensorCommands : public CommandLine {
 protected:
  void SetUp() override {
    Net net;
    Value* rows = net.add(
        "Gather", {net.random({2, 6}), net.graph.add_input("ids", {DType::kS64, {kUnknown}})});
    Value* sum = net.add("Add", {rows, net.graph.add_input("x", {DType::kF32, {kUnknown, 6}})});
    graph_ = net.finish({net.dense(sum, 4), rows});
    put("m.onnx", onnx_io::export_onnx(graph_));
    fs::create_directory(at("feeds"));
    for (const int seed : {7, 8}) {
      const Tensors feed = random_inputs(graph_, seed);
      write_npz(at(fmt::format("feeds/{}.npz", seed)), {"x", "spare", "ids"},
                {feed[1], feed[1], feed[0]});
    }
  }

  Graph graph_;
};

TEST_F(TensorCommands, NpzKeysNameTheInputs) {
  EXPECT_EQ(json({"quantize", "m.onnx", "--calib", "feeds", "-o", "q.onnx"})["int8_macs_percent"],
            100);
  EXPECT_GT(json({"eval", "q.onnx", "--data", "feeds", "--baseline", "m.onnx"})["sqnr_db"], 35);
  json({"run", "m.onnx", "--input", "feeds/7.npz", "-o", "out"});
  expect_close({data::read_tensor_file(at("out/output_0.npy"))},
               {run_plainly(graph_, random_inputs(graph_))[0]});
  write_npz(at("unnamed.npz"), {"arr_0", "arr_1"}, random_inputs(graph_));
  json({"run", "m.onnx", "--input", "unnamed.npz", "--expect", "out/output_0.npy",
        "out/output_1.npy"});
}

TEST_F(TensorCommands, MissingOrDamagedDataIsNamed) {
  const Arguments quantizing{"quantize", "m.onnx", "--calib", "feeds", "-o", "q.onnx"};
  const Tensors feed = random_inputs(graph_);
  write_npz(at("feeds/9.npz"), {"x"}, {feed[1]});
  expect_refusal(3, quantizing, {"9.npz", "no array 'ids'"});
  write_npz(at("feeds/9.npz"), {"x", "ids"}, {feed[1], feed[1]});
  expect_refusal(3, quantizing, {"9.npz", "'ids' takes int64"});
  put("feeds/9.npz", read_file(at("feeds/7.npz")).substr(0, 200));
  expect_refusal(3, quantizing, {"9.npz", "cut short"});
  put("single/0.npy", data::to_npy(feed[1]));
  expect_refusal(3, {"quantize", "m.onnx", "--calib", "single", "-o", "q.onnx"},
                 {".npz", "'ids', 'x'"});
  EXPECT_FALSE(fs::exists(at("q.onnx")));
}

TEST_F(TensorCommands, ExpectMeasuresTheDifferenceAndGatesOnIt) {
  Tensor rows = run_plainly(graph_, random_inputs(graph_))[1];
  rows.mutable_values<float>()[0] += 0.5F;
  rows.mutable_values<float>()[5] -= 0.1F;
  rows.mutable_values<float>()[7] += 0.3F;
  put("rows.npy", data::to_npy(rows));
  const auto running = [](const Arguments& more) {
    Arguments arguments{"run", "m.onnx", "--input", "feeds/7.npz", "--expect"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  };
  const Json failed = json(running({"y1=rows.npy", "--atol", "0.2"}), 4);
  const Json& output = failed["results"][0]["outputs"][1];
  EXPECT_EQ(failed["passed"], false);
  EXPECT_NEAR(output["max_difference"], 0.5, 1e-6);
  EXPECT_NEAR(output["mean_difference"], 0.9 / 12, 1e-6);
  EXPECT_EQ(output["identical_percent"], 75);
  EXPECT_EQ(output["outside_tolerance"], 2);
  const ProcessResult passed = quantc(running({"y1=rows.npy", "--atol", "0.6"}));
  EXPECT_EQ(passed.status, 0);
  EXPECT_THAT(passed.output, HasSubstr("largest difference 0.5, mean 0.075, 75.00% identical"));

  rows.mutable_values<float>()[1] = NAN;
  put("rows.npy", data::to_npy(rows));
  EXPECT_EQ(json(running({"y1=rows.npy", "--atol", "9"}),
                 4)["results"][0]["outputs"][1]["outside_tolerance"],
            1);
  expect_refusal(3, running({"rows.npy"}), {"rows.npy", "'y0'"});
  expect_refusal(2, running({"rows.npy", "rows.npy", "rows.npy"}), {"2 outputs"});
  expect_refusal(2, {"run", "m.onnx", "--input", "random", "--rtol", "1"}, {"--expect"});
}

TEST_F(TensorCommands, DynamicNeedsNoDataAndRefusesIt) {
  const Json result = json({"quantize", "m.onnx", "--dynamic", "-o", "q.onnx"});
  EXPECT_EQ(result["int8_macs_percent"], 100);
  EXPECT_GT(json({"eval", "q.onnx", "--data", "feeds", "--baseline", "m.onnx"})["sqnr_db"], 35);
  expect_refusal(2, {"quantize", "m.onnx", "--dynamic", "--calib", "feeds", "-o", "r.onnx"},
                 {"--calib", "--dynamic"});
  expect_refusal(3, {"quantize", "q.onnx", "--dynamic", "-o", "r.onnx"}, {"already quantized"});
}

using WrongPreprocessing = DemoCommands;

TEST_F(WrongPreprocessing, AnImplausibleRangeNeedsAStatedScale) {
  EXPECT_THAT(quantc(quantizing()).errors, ::testing::Not(HasSubstr("implausible")));
  EXPECT_THAT(quantc(quantizing({"--scale", "1"})).errors, HasSubstr("implausible"));
  for (const Arguments& flags : {Arguments{"--mean", "123.68"}, {"--std", "58"}})
    expect_refusal(2, quantizing(flags), {"implausible", "give --scale too"});
}

TEST_F(WrongPreprocessing, WhatIsInForceForAWideNhwcInputIsPrintedAndStored) {
  Net net;
  Value* planes = net.add("Transpose", {net.input({1, 12, 20, 3})}, {{"perm", Ints{0, 3, 1, 2}}});
  put("m.onnx", onnx_io::export_onnx(net.finish({net.conv(planes, 4)})));
  const ProcessResult result = quantc(quantizing({"--preprocess", "caffe"}));
  EXPECT_THAT(result.errors, HasSubstr(R"("crop":[12,20])"));
  const Json stored = json({"inspect", "q.onnx"});
  EXPECT_EQ(stored["preprocess"]["layout"], "nhwc");
  EXPECT_EQ(stored["float_nodes"], Json::array());
  EXPECT_GT(json({"eval", "q.onnx", "--data", "photos", "--baseline", "m.onnx", "--engine",
                  "reference"})["sqnr_db"],
            25);
}

}  // namespace
}  // namespace quantc::testing
