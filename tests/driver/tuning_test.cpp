// bench --profile, --tune and --tuning-log, and --target x86.

#include "library/tuning_log.h"
#include "target/devices.h"
#include "target/target.h"
#include "testing/demo_commands.h"

namespace quantc::testing {
namespace {

bool has_shape(const Json& layer) { return !layer["shape"].get<std::string>().empty(); }

class Tuning : public DemoCommands {
 protected:
  void SetUp() override {
    DemoCommands::SetUp();
    json(quantizing());
  }

  Json profile(Arguments more = {}, const std::string& model = "q.onnx") const {
    more.insert(more.begin(), {"bench", model, "--profile", "--runs", "3", "--threads", "1"});
    return json(more)["models"][0]["profile"];
  }

  Json first_convolution(const Arguments& more = {}) const {
    const Json layers = profile(more)["layers"];
    return *std::ranges::find_if(layers, has_shape);
  }

  void put_log(const std::string& processor, const std::string& shape, const std::string& method) {
    const Json winners{{target::find_target("host").name, {{shape, method}}}};
    put("log.json",
        Json{{"format", "quantc.tuning"}, {"version", 1}, {"processors", {{processor, winners}}}}
            .dump());
  }

  static Arguments compiling(Arguments more) {
    more.insert(more.begin(), {"compile", "q.onnx", "-o", "lib.so", "--tuning-log", "log.json"});
    return more;
  }
};

TEST_F(Tuning, TheProfileAccountsForEveryMultiplyAdd) {
  const Json result = profile();
  const double peak = result["peak_gmacs_per_second"];
  int64_t macs = 0;
  double limit = 0;
  double time = 0;
  for (const Json& layer : result["layers"]) {
    macs += layer["macs"].get<int64_t>();
    EXPECT_NE(layer["kernel"], "");
    EXPECT_NEAR(layer["share_of_peak"].get<double>() * peak, layer["gmacs_per_second"], 1e-6);
    // Every step moves bytes, so one with no multiply-add has a limit too.
    EXPECT_GT(layer["limit_ms"], 0);
    EXPECT_GE(layer["limit_ms"].get<double>() * peak * 1e6 + 1, layer["macs"].get<double>());
    limit += layer["limit_ms"].get<double>();
    time += layer["median_ms"].get<double>();
  }
  EXPECT_NEAR(result["share_of_limit"], limit / time, 1e-6);
  EXPECT_EQ(macs, json({"inspect", "q.onnx"})["macs"]);
  EXPECT_THAT(quantc({"bench", "q.onnx", "--profile", "--runs", "3"}).output,
              ::testing::ContainsRegex("layer +kernel +ms +of time +of limit +GMAC/s +of peak"));
}

TEST_F(Tuning, ALoggedKernelIsUsedOnItsOwnProcessorAlone) {
  const Json usual = first_convolution();
  const std::string other = usual["kernel"].get<std::string>() + " low";
  put_log(target::processor_name(), usual["shape"], other);
  EXPECT_EQ(first_convolution({"--tuning-log", "log.json"})["kernel"], other);

  put_log("another processor", usual["shape"], other);
  EXPECT_EQ(first_convolution({"--tuning-log", "log.json"})["kernel"], usual["kernel"]);
  EXPECT_THAT(quantc(compiling({})).errors, HasSubstr("none of this model's layers"));

  put_log(target::processor_name(), usual["shape"], "direct\n#error");
  const ProcessResult unknown = quantc(compiling({}));
  EXPECT_EQ(unknown.status, 0);
  EXPECT_THAT(unknown.errors, HasSubstr("is no kernel for the layer"));
}

TEST_F(Tuning, ADamagedOrForeignLogIsRefusedAndLeftAlone) {
  expect_refusal(3, compiling({}), {"log.json", "--tune"});
  for (const auto& [text, word] : std::vector<std::pair<std::string, std::string>>{
           {R"({"format": "quantc.tuning", "version": 1, "proc)", "not a valid tuning log"},
           {R"({"format": "quantc.tuning", "version": 1, "processors": {"a": 3}})", "mend it"},
           {R"({"format": "quantc.tuning", "version": 2})", "upgrade"},
           {R"({"input": ["llvm", "conv2d"], "version": 0.2})", "not a tuning log"}}) {
    put("log.json", text);
    expect_refusal(3, compiling({}), {"log.json", word});
    expect_refusal(3, compiling({"--tune"}), {"log.json", word});
    EXPECT_EQ(read_file(at("log.json")), text);
  }
  EXPECT_FALSE(fs::exists(at("lib.so")));
}

#ifdef __x86_64__
TEST_F(Tuning, AnX86LibraryRunsTheBestVariantForTheProcessor) {
  json({"compile", "q.onnx", "-o", "all.so", "--target", "x86"});
  EXPECT_EQ(profile({}, "all.so")["target"], target::find_target("host").name);
  const auto answer = [&](const char* model) {
    return json({"run", model, "photos/0/0.png"})["results"];
  };
  EXPECT_EQ(answer("all.so"), answer("q.onnx"));
}
#endif

using SlowTuning = Tuning;

TEST_F(SlowTuning, AddsToItsLogAndTimesNothingTwice) {
  put_log("another processor", "a shape", "a method");
  EXPECT_THAT(quantc(compiling({"--tune"})).errors, HasSubstr("tuning: candidate 2"));
  const std::string library = read_file(at("lib.so"));
  const library::TuningLog log = library::TuningLog::read(at("log.json"));
  const std::string target = target::find_target("host").name;
  EXPECT_EQ(log.processors.at("another processor").at(target).at("a shape"), "a method");
  for (const Json& layer : Json(profile({}, "lib.so")["layers"])) {
    if (!has_shape(layer)) continue;
    EXPECT_EQ(layer["kernel"],
              log.processors.at(target::processor_name()).at(target).at(layer["shape"]));
  }
  for (const Arguments& flags : {Arguments{"--tune"}, Arguments{}}) {
    EXPECT_THAT(quantc(compiling(flags)).errors, ::testing::Not(HasSubstr("tuning")));
    EXPECT_TRUE(read_file(at("lib.so")) == library);
  }
}

}  // namespace
}  // namespace quantc::testing
