// What a CI script relies on: records, logs, labels, and runs that meet or are cut off.

#include <future>

#include "data/text_file.h"
#include "support/text.h"
#include "testing/demo_commands.h"
#include "testing/fashion_commands.h"

namespace quantc::testing {
namespace {

using Evaluations = FashionCommands;

TEST_F(Evaluations, ARecordFileGivesWhatItsImagesGive) {
  std::string records;
  for (const data::Sample& sample : data::Dataset::open(at("test.txt")).samples)
    records += encode_record({static_cast<float>(sample.label.value()), 9}, sample.bytes());
  put("test.rec", records);
  EXPECT_EQ(json({"eval", "m.onnx", "--data", "test.rec", "--batch", "7"})["top1"],
            json({"eval", "m.onnx", "--data", "test.txt"})["top1"]);
  const auto calibrated_on = [&](const char* data) {
    json({"quantize", "m.onnx", "--calib", data, "--calib-method", "minmax", "--calib-samples", "9",
          "-o", "q.onnx"});
    return read_file(at("q.onnx"));
  };
  EXPECT_EQ(calibrated_on("test.rec"), calibrated_on("test.txt"));
  json(coarsely({"--data", "test.rec", "--report", "r.html"}));
  EXPECT_THAT(read_file(at("r.html")), HasSubstr("test.rec, at byte"));
}

TEST_F(Evaluations, TheLogRunsAlongAndNoticesShiftedLabels) {
  const ProcessResult right = quantc({"eval", "m.onnx", "--data", "test.txt"});
  EXPECT_THAT(right.errors, ::testing::ContainsRegex("150 of 300 samples, top-1 [89].*%, top-5 "));
  EXPECT_THAT(right.errors, ::testing::Not(HasSubstr("warning")));
  for (const int shift : {1, -1}) {
    std::string list;
    for (const data::Sample& sample : data::Dataset::open(at("test.txt")).samples) {
      const int64_t label = sample.label.value() + shift;
      if (label >= 0 && label <= 9) list += fmt::format("{} {}\n", sample.path.string(), label);
    }
    put("shifted.txt", list);
    EXPECT_EQ(json({"eval", "m.onnx", "--data", "shifted.txt"})["label_shift"], -shift);
    expect_refusal(
        3, {"eval", "m.onnx", "--data", "shifted.txt", "--baseline", "m.onnx", "--max-drop", "1"},
        {"shifted.txt", "off by one"});
  }
  put("from-one.txt", "test/0.png 10\n");
  expect_refusal(3, {"eval", "m.onnx", "--data", "from-one.txt"}, {"0.png", "count from 1"});
}

class Pipelines : public DemoCommands {
 protected:
  /// The program is $0.
  ProcessResult shell(const std::string& script) const {
    return run_process({"env", "QUANTC_CACHE_DIR=cache", "TMPDIR=" + at("tmp").string(), "bash",
                        "-c", "mkdir -p tmp; " + script, program_path("quantc")},
                       at(""));
  }

  std::vector<std::string> names_in(const std::string& folder) const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(at(folder)))
      names.push_back(entry.path().filename());
    return names;
  }
};

TEST_F(Pipelines, ARecordGetsARowForEachRunAndKeepsNamesText) {
  const std::string name = "=1+\"a\",b|`c.onnx";
  json({"quantize", "m.onnx", "--calib", "photos", "--calib-method", "minmax", "--activations",
        "s8", "-o", name});
  put("r.md", "# Accuracy");
  for (const char* file : {"r.csv", "r.md"}) {
    json({"eval", "m.onnx", "--data", "photos", "--record", file});
    json({"eval", name, "--data", "photos", "--engine", "reference", "--baseline", "m.onnx",
          "--min-sqnr", "190", "--record", file},
         4);
  }
  using ::testing::MatchesRegex;
  EXPECT_THAT(
      data::read_lines(at("r.csv")),
      ElementsAre(
          "model,settings,target,top1,top5,drop,verdict,samples,sqnr_db,metric,value,baseline",
          MatchesRegex(R"("m.onnx","","float",[0-9.]+,[0-9.]+,,no gate,6,,top1,[0-9.]+,)"),
          MatchesRegex(
              R"("'=1\+""a"",b\|`c.onnx","minmax --activations s8","reference",.*,failed,6,.+)"),
          ""));
  EXPECT_THAT(
      data::read_lines(at("r.md")),
      ElementsAre("# Accuracy", "", HasSubstr("| model |"), HasSubstr("| --- |"),
                  HasSubstr("| `m.onnx` |"),
                  HasSubstr("| `` =1+\"a\",b\\|`c.onnx `` | `minmax --activations s8` |"), ""));
  put("other.csv", "a,b\n");
  expect_refusal(3, {"eval", "m.onnx", "--data", "photos", "--record", "other.csv"},
                 {"other.csv", "no heading"});
  expect_refusal(2, {"eval", "m.onnx", "--data", "photos", "--record", "r.txt"}, {".csv or .md"});
}

using SlowPipelines = Pipelines;

TEST_F(SlowPipelines, EightProcessesShareACacheAndARecord) {
  std::vector<std::future<ProcessResult>> runs(8);
  for (int i = 0; i < 8; ++i) {
    runs[i] = std::async(std::launch::async, [this, i] {
      return shell(
          fmt::format("$0 quantize m.onnx --calib photos --calib-method minmax --calib-cache "
                      "c.json -o q{0}.onnx && "
                      "$0 eval q{0}.onnx --data photos --record r.csv",
                      i));
    });
  }
  for (auto& run : runs) EXPECT_EQ(run.get().status, 0);
  const std::string record = read_file(at("r.csv"));
  EXPECT_EQ(std::ranges::count(record, '\n'), 9);
  for (int i = 0; i < 8; ++i)
    EXPECT_THAT(record, HasSubstr(fmt::format("\n\"q{}.onnx\",\"minmax\"", i)));
  EXPECT_EQ(names_in("cache").size(), 2);  // the library, and the runtime that any model uses
}

TEST_F(SlowPipelines, ASignalAtAnyMomentLeavesWholeFiles) {
  const std::string command = "$0 quantize m.onnx --calib photos -o out/q.onnx --lib out/libq.so";
  ASSERT_EQ(shell(command).status, 0);
  const std::string model = read_file(at("out/q.onnx"));
  const std::string library = read_file(at("out/libq.so"));
  for (const char* signal : {"INT", "KILL"}) {
    int interrupted = 0;
    for (const double seconds : {0.02, 0.1, 0.2, 0.4, 0.8, 1.6, 2.4}) {
      fs::remove_all(at("cache"));
      interrupted +=
          shell(fmt::format("timeout -s {} {} {}", signal, seconds, command)).status != 0 ? 1 : 0;
      EXPECT_TRUE(read_file(at("out/q.onnx")) == model && read_file(at("out/libq.so")) == library);
      if (signal == std::string("KILL")) continue;
      for (const char* folder : {"out", "tmp"})
        EXPECT_THAT(names_in(folder), ::testing::Each(::testing::Not(HasSubstr("quantc-"))));
    }
    EXPECT_GE(interrupted, 3);
  }
  EXPECT_EQ(shell(command).status, 0);
  EXPECT_TRUE(read_file(at("out/libq.so")) == library);
}

/// A limit on the size of files stands in for it.
TEST_F(Pipelines, AFullDiskLeavesOldFilesWhole) {
  put("out/q.onnx", "old");
  const ProcessResult full =
      shell("ulimit -f 8; $0 quantize m.onnx --calib photos --calib-method minmax -o out/q.onnx");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.errors, HasSubstr("out/q.onnx: cannot write it"));
  EXPECT_EQ(read_file(at("out/q.onnx")), "old");
  EXPECT_THAT(names_in("out"), ElementsAre("q.onnx"));
  const std::string record(8170, '\n');
  put("r.md", record);
  EXPECT_EQ(shell("ulimit -f 8; $0 eval m.onnx --data photos --record r.md").status, 1);
  EXPECT_EQ(read_file(at("r.md")), record);
}

}  // namespace
}  // namespace quantc::testing
