// compile's --runner, -o OUT.a and -o DIR/.

#include "support/text.h"
#include "target/target.h"
#include "testing/demo_commands.h"

namespace quantc::testing {
namespace {

class Outputs : public DemoCommands {
 protected:
  void SetUp() override {
    DemoCommands::SetUp();
    json(quantizing());
  }

  Json runner_json(Arguments arguments, int status = 0) const {
    arguments.insert(arguments.begin(), {at("check"), "--json"});
    const ProcessResult result = run_process(arguments);
    EXPECT_EQ(result.status, status) << result.errors;
    return Json::parse(result.output);
  }

  /// Changes the first score that the runner expects of `model`, as if the library were wrong.
  void spoil_runner(const std::string& model, const std::function<float(float)>& change) const {
    json({"run", model, "photos/0/0.png", "--engine", "reference", "-o", "expected"});
    const std::string file = read_file(at("expected/output_0.npy"));
    const std::string scores = file.substr(file.size() - 10 * sizeof(float));
    std::string program = read_file(at("check"));
    const size_t position = program.find(scores);
    ASSERT_NE(position, std::string::npos);
    float score = 0;
    std::memcpy(&score, scores.data(), sizeof score);
    score = change(score);
    std::memcpy(&program[position], &score, sizeof score);
    put("check", program);
    fs::permissions(at("check"), fs::perms::owner_all);
  }

  void expect_success(const std::string& shell_command) const {
    const ProcessResult result = run_process({"sh", "-c", shell_command}, at(""));
    EXPECT_EQ(result.status, 0) << result.output << result.errors;
  }
};

TEST_F(Outputs, TheRunnerIsStaticAndChecksTimesAndProfiles) {
  EXPECT_EQ(json({"compile", "q.onnx", "-o", "libm.so", "--runner", "check"})["runner"], "check");
  EXPECT_THAT(run_process({"readelf", "-d", at("check")}).output, HasSubstr("no dynamic section"));
  const Json report = runner_json({"--runs", "7", "--threads=1", "--profile"});
  EXPECT_EQ(report["passed"], true);
  EXPECT_EQ(report["target"], target::find_target("host").name);
  EXPECT_EQ(report["runs"], 7);
  EXPECT_EQ(report["threads"], 1);
  EXPECT_GT(report["min_ms"], 0);
  EXPECT_LE(report["min_ms"], report["median_ms"]);
  EXPECT_LE(report["median_ms"], report["p90_ms"]);
  const std::string text = run_process({at("check"), "--profile"}).output;
  ASSERT_GT(report["profile"]["steps"].size(), 3);
  for (const Json& step : report["profile"]["steps"])
    EXPECT_THAT(text, HasSubstr(step["name"].get<std::string>() + "  "));
  EXPECT_THAT(text, HasSubstr("passed on 2 inputs, bit for bit"));
  for (const char* wrong : {"--runs", "--runs=-1", "--runs=2x", "--threads=99999999999", "--fast"})
    EXPECT_EQ(run_process({at("check"), wrong}).status, 2) << wrong;
}

TEST_F(Outputs, TheRunnerOfAnExactModelNoticesOneBit) {
  json({"compile", "q.onnx", "--runner", "check", "--runner-data", "photos/0/0.png"});
  spoil_runner("q.onnx", [](float score) { return std::nextafter(score, 1e9F); });
  const Json report = runner_json({}, 4);
  EXPECT_EQ(report["passed"], false);
  EXPECT_EQ(report["outputs"][0]["different"], 1);
}

TEST_F(Outputs, TheRunnerOfAFloatModelHasATolerance) {
  for (const auto& [added, status] : {std::pair{1e-3F, 0}, {5.0F, 4}, {NAN, 4}}) {
    json({"compile", "m.onnx", "--runner", "check", "--runner-data", "photos/0/0.png"});
    spoil_runner("m.onnx", [added = added](float score) { return score + added; });
    const Json report = runner_json({"--runs", "0"}, status);
    EXPECT_EQ(report["exact"], false);
    EXPECT_EQ(report["outputs"][0]["different"], 1);
  }
}

TEST_F(Outputs, TwoStaticLibrariesLinkIntoOneProgram) {
  const std::string family = target::find_target("host").machine == "aarch64" ? "arm" : "x86";
  json({"compile", "q.onnx", "-o", "libfirst.a", "--name", "first", "--target", family});
  json({"compile", "m.onnx", "-o", "libsecond.a", "--name", "second"});
  put("input", std::string(sizeof(float) * 28 * 28, '\0'));
  expect_success(fmt::format("gcc -I. {} libfirst.a libsecond.a -lm -pthread && ./a.out input",
                             shell_word(source_path("tests/library/client.c").string())));
  // The linker could give the rest of a program any weak function that is not ours alone.
  for (const std::string& line :
       split(run_process({"nm", "-A", "--defined-only", at("libfirst.a")}).output, '\n')) {
    if (line.find(":layers-") == std::string::npos || line.find(" W ") == std::string::npos)
      continue;
    EXPECT_THAT(line, HasSubstr("quantc_first_"));
  }
}

TEST_F(Outputs, FoldersOfSourcesJoinAnotherProjectAndNeedNoCompilerHere) {
  for (const auto& [model, name] : {std::pair{"q.onnx", "first"}, {"m.onnx", "second"}}) {
    const Arguments compiling{"compile", model, "-o", fmt::format("my app/{}/", name),
                              "--name",  name};
    EXPECT_EQ(quantc(compiling, {"PATH=/nowhere", "CXX="}).status, 0);
  }
  fs::copy_file(source_path("tests/library/client.c"), at("my app/client.c"));
  put("my app/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
project(app C CXX)
add_subdirectory(first)
add_subdirectory(second)
add_executable(client client.c)
target_link_libraries(client first::static second::shared)
)");
  put("input", std::string(sizeof(float) * 28 * 28, '\0'));
  expect_success("cmake -S 'my app' -B build && cmake --build build -j 2 && build/client input");
}

TEST_F(Outputs, NothingOfTheUsersIsReplaced) {
  put("mine/CMakeLists.txt", "precious");
  for (const char* folder : {"mine/", "photos", "./"})
    expect_refusal(2, {"compile", "q.onnx", "-o", folder}, {"quantc did not write"});
  EXPECT_EQ(read_file(at("mine/CMakeLists.txt")), "precious");
  json({"compile", "q.onnx", "-o", "sources/"});
  put("sources/build/kept", "precious");
  json({"compile", "m.onnx", "-o", "sources/"});
  EXPECT_EQ(read_file(at("sources/build/kept")), "precious");
  expect_refusal(2, {"compile", "q.onnx", "--runner", "q.onnx"}, {"would replace"});
  expect_refusal(2, {"compile", "q.onnx", "-o", "l.a", "--runner", "l.a"}, {"would replace"});
  expect_refusal(2, {"compile", "q.onnx", "-o", "sources/", "--runner", "sources/src/interface.h"},
                 {"one of the sources"});
  expect_refusal(2, {"compile", "q.onnx"}, {"-o or --runner"});
  expect_refusal(2, {"compile", "q.onnx", "-o", "l.dylib"}, {".so, .a or .dll"});
  expect_refusal(2, {"compile", "q.onnx", "-o", "l.a", "--runner-data", "photos"},
                 {"add --runner"});
}

}  // namespace
}  // namespace quantc::testing
