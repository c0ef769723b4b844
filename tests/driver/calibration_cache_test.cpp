#include "testing/demo_commands.h"

// --calib-cache: written, reused, edited and refused.

namespace quantc::testing {
namespace {

using CachedCalibration = DemoCommands;

TEST_F(CachedCalibration, ACacheReplacesTheDataAndCanBeEdited) {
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

TEST_F(CachedCalibration, ACacheOfFormatTwoStillOpensWhole) {
  const ProcessResult result =
      quantc({"quantize", "m.onnx", "--calib-cache", source_path("tests/driver/demo-cache-v2.json"),
              "-o", "q.onnx"});
  EXPECT_EQ(result.errors, "");
  EXPECT_THAT(result.output, HasSubstr("rounding"));
  EXPECT_GT(json({"eval", "q.onnx", "--data", "photos", "--baseline", "m.onnx", "--engine",
                  "reference"})["sqnr_db"],
            15);
}

TEST_F(CachedCalibration, WhatAutoStoredIsCheckedBeforeUse) {
  const Json stored = Json::parse(read_file(source_path("tests/driver/demo-cache-v2.json")));
  const Arguments reuse{"quantize", "m.onnx", "--calib-cache", "c.json", "-o", "q.onnx"};
  const auto damaged = [&](const std::function<void(Json&)>& change, const std::string& word) {
    Json cache = stored;
    change(cache);
    put("c.json", cache.dump());
    expect_refusal(3, reuse, {word});
  };
  damaged([](Json& cache) { cache["layers"].front()["nudges"] = "not base64"; }, "damaged");
  damaged([](Json& cache) { cache["layers"].front()["nudges"] = "AAAA"; }, "compressed");
  damaged([](Json& cache) { cache["layers"].front()["nudges"] = cache["layers"].back()["nudges"]; },
          "damaged");
  damaged(
      [](Json& cache) {
        cache["rescaling"]["gains"]["input"] = cache["rescaling"]["gains"].front();
      },
      "'input'");
  damaged([](Json& cache) { cache["method"] = "AUTO"; }, "'AUTO'");
  damaged([](Json& cache) { cache["recovery"] = "--for openvino"; }, "stale");

  put("c.json", stored.dump());
  Arguments other = reuse;
  other.insert(other.end(), {"--weights", "per-tensor", "--keep-float", "conv:1"});
  const ProcessResult result = quantc(other);
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.errors, HasSubstr("rounded plainly"));
}

TEST_F(CachedCalibration, AStaleCacheIsRefusedAndLeftAlone) {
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

}  // namespace
}  // namespace quantc::testing
