// files/ is as commit 73c5683 wrote it, from float.onnx, which has random weights. cache-1.json is
// from `mse`; cache-2.json, quantized.onnx and the library are from `auto`. Each answer is that
// release's to image.png.

#include "library/tuning_log.h"
#include "support/text.h"
#include "target/devices.h"
#include "target/target.h"
#include "testing/command_line.h"

namespace quantc::testing {
namespace {

class Release : public CommandLine {
 protected:
  void SetUp() override { fs::copy(source_path("tests/release/files"), at("")); }

  /// The image goes through the stored preprocessing. The last layer of `auto`'s model is float.
  void expect_answer(const std::string& model, const std::string& answer) const {
    const Json result = json({"run", model, "image.png", "--expect", answer, "--rtol", "0",
                              "--atol", answer == "answer-1.npy" ? "0" : "1e-6"});
    EXPECT_EQ(result["passed"], true);
  }
};

TEST_F(Release, ItsModelGivesTheSameAnswer) { expect_answer("quantized.onnx", "answer-2.npy"); }

TEST_F(Release, ItsCachesGiveTheSameModels) {
  for (const std::string version : {"1", "2"}) {
    const std::string cache = fmt::format("cache-{}.json", version);
    const std::string before = read_file(at(cache));
    const ProcessResult result =
        quantc({"quantize", "float.onnx", "--calib-cache", cache, "-o", "again.onnx"});
    EXPECT_THAT(result.errors, ::testing::Not(HasSubstr("warning")));
    expect_answer("again.onnx", fmt::format("answer-{}.npy", version));
    EXPECT_EQ(read_file(at(cache)), before);
  }
}

TEST_F(Release, ItsConfigIsReadWhole) {
  EXPECT_EQ(quantc({"quantize", "--config", "config.toml", "--print-config"}).output,
            read_file(at("config.toml")));
  json({"quantize", "--config", "config.toml"});
  expect_answer("configured.onnx", "answer-1.npy");
}

TEST_F(Release, ItsRecordsTakeARowOfTheirOwnColumns) {
  for (const char* record : {"record.csv", "record.md"}) {
    const std::string before = read_file(at(record));
    json({"eval", "quantized.onnx", "--data", "image.png", "--baseline", "float.onnx", "--max-drop",
          "50", "--engine", "reference", "--record", record});
    const std::string last_row = before.substr(before.rfind('\n', before.size() - 2) + 1);
    EXPECT_EQ(read_file(at(record)), before + replaced(last_row, "x86-avx2", "reference"));
  }
}

TEST_F(Release, ItsTuningLogChoosesEveryKernel) {
  library::TuningLog log = library::TuningLog::read(at("tuning.json"));
  const auto tuned = log.processors.begin()->second;
  log.processors = {{target::processor_name(), tuned}};
  put("tuning.json", log.to_json());
  json({"compile", "quantized.onnx", "-o", "project/", "--target", "x86-avx2", "--tuning-log",
        "tuning.json"});
  EXPECT_THAT(read_file(at("project/src/layers-x86-avx2.cpp")),
              ::testing::ContainsRegex("direct widened 6x8 tall.*depthwise 8 tall.*"
                                       "direct widened 6x8 tall"));
}

TEST_F(Release, ItsLibraryRunsInEveryCommand) {
  if (target::find_target("host").machine != "x86_64") GTEST_SKIP() << "it is for x86-64";
  expect_answer("libmodel.so", "answer-2.npy");
  EXPECT_GT(
      json({"eval", "libmodel.so", "--data", "image.png", "--baseline", "float.onnx"})["sqnr_db"],
      30);
  const Json timed = json({"bench", "libmodel.so", "--profile", "--runs", "3"})["models"][0];
  EXPECT_GT(timed["median_ms"], 0);
  EXPECT_EQ(timed["profile"]["layers"].size(), 7);
}

}  // namespace
}  // namespace quantc::testing
