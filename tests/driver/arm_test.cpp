// Building for AArch64 on any machine, and running the result under qemu.

#include "support/text.h"
#include "target/target.h"
#include "testing/arm_emulator.h"
#include "testing/demo_commands.h"

namespace quantc::testing {
namespace {

class Arm : public DemoCommands {
 protected:
  void SetUp() override {
    if (!has_arm_emulator()) GTEST_SKIP() << kNoArmEmulator;
    DemoCommands::SetUp();
    json(quantizing());
  }

  Json run_json(const std::string& core, const std::string& runner) const {
    const ProcessResult result = run_on_arm(core, {at(runner), "--runs", "1", "--json"});
    EXPECT_EQ(result.status, 0) << result.errors;
    return Json::parse(result.output);
  }
};

TEST_F(Arm, TheDemoModelIsExactOnEachCoreWithTheBestVariant) {
  json({"compile", "q.onnx", "--target", "arm", "--runner", "check", "--runner-data", "photos"});
  for (const ArmCore& core : kArmCores) {
    const Json report = run_json(core.name, "check");
    EXPECT_EQ(report["target"], core.target);
    EXPECT_EQ(report["exact"], true);
    EXPECT_EQ(report["samples"], 5);  // and one of another batch
    EXPECT_EQ(report["outputs"][0]["different"], 0);
  }
}

TEST_F(Arm, AnOlderCoreGetsAnErrorFromModelCreate) {
  for (const auto& [target, core] :
       {std::pair{"arm-dotprod", "cortex-a72"}, {"arm-i8mm", "cortex-a76"}}) {
    json({"compile", "q.onnx", "--target", target, "--runner", "check"});
    const ProcessResult result = run_on_arm(core, {at("check")});
    EXPECT_EQ(result.status, 1) << target;
    EXPECT_THAT(result.errors, HasSubstr("lacks the instructions"));
  }
}

TEST_F(Arm, ClangBuildsForItToo) {
  if (!find_program("clang++")) GTEST_SKIP() << "clang++ is not installed";
  json({"compile", "q.onnx", "--target", "arm-i8mm", "--cxx", "clang++", "--runner", "check"});
  EXPECT_EQ(run_json("max", "check")["passed"], true);
}

TEST_F(Arm, ALibraryStatesTheNewestVersionsThatItAsksFor) {
  const Json result = json({"compile", "q.onnx", "--target", "arm-neon", "-o", "libm.so"});
  const std::string newest = "readelf -V libm.so | grep -o 'GLIBCX*_[0-9.]*' | sort -V | tail -1";
  EXPECT_EQ(run_process({"sh", "-c", newest}, at("")).output,
            fmt::format("GLIBC_{}\n", result["glibc"].get<std::string>()));
  EXPECT_TRUE(result.at("glibcxx").is_null());
  EXPECT_EQ(json({"compile", "q.onnx", "--target", "arm-neon", "-o", "libm.a"})["glibc"],
            result["glibc"]);
}

TEST_F(Arm, AFolderOfSourcesBuildsWithoutQuantc) {
  json({"compile", "q.onnx", "--target", "arm", "-o", "sources/"});
  const ProcessResult built = run_process(
      {"sh", "-c",
       "cmake -S sources -B build -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ && cmake --build "
       "build --parallel 2"},
      at(""));
  ASSERT_EQ(built.status, 0) << built.errors;
  EXPECT_EQ(run_json("cortex-a76", "build/model-runner")["target"], "arm-dotprod");
}

#ifndef __aarch64__
using CrossCompiling = Arm;

TEST_F(CrossCompiling, ExplainsACompilerThatIsMissingOrForAnotherMachine) {
  const Arguments compiling{"compile", "q.onnx", "--target", "arm", "-o", "libm.so"};
  const auto with = [&](Arguments more) {
    more.insert(more.begin(), compiling.begin(), compiling.end());
    return more;
  };
  const std::string install = "apt install g++-aarch64-linux-gnu";
  fs::create_directory(at("bin"));
  fs::create_symlink(find_program("g++").value(), at("bin/g++"));
  expect_refusal(1, compiling, {"no C++ compiler for aarch64", install},
                 {"PATH=" + at("bin").string(), "CXX="});
  expect_refusal(1, with({"--cxx", "g++"}), {"--cxx 'g++'", "it builds for", install});
  put("pi32.sh", "echo arm-linux-gnueabihf");
  expect_refusal(1, with({"--cxx", "sh pi32.sh"}), {"32-bit ARM is not supported"});
  expect_refusal(2, with({"--sysroot", "nowhere"}), {"--sysroot nowhere"});
  expect_refusal(2, with({"--tune"}), {"--tune", "cannot run"});
  EXPECT_FALSE(fs::exists(at("libm.so")));
}

TEST_F(CrossCompiling, PassesOverCxxForThisMachineAndItsResultIsNotLoadedHere) {
  EXPECT_EQ(
      quantc({"compile", "q.onnx", "--target", "arm-neon", "-o", "libm.so"}, {"CXX=g++"}).status,
      0);
  expect_refusal(3, {"bench", "libm.so"}, {"libm.so", "compiled for aarch64", "--runner"});
  expect_refusal(1, {"bench", "q.onnx", "--target", "arm"}, {"cannot run --target arm"});
}

TEST_F(CrossCompiling, TakesATuningLogFromTheBoard) {
  const auto first_layer = [&](Arguments more) {
    more.insert(more.begin(),
                {"compile", "q.onnx", "--target", "arm-dotprod", "--runner", "check"});
    json(more);
    const Json steps = Json::parse(
        run_on_arm("max", {at("check"), "--runs=1", "--threads=1", "--profile", "--json"})
            .output)["profile"]["steps"];
    return *std::ranges::find_if(steps, [](const Json& step) { return step.contains("shape"); });
  };
  const Json usual = first_layer({});
  const std::string other = usual["kernel"].get<std::string>() + " low";
  const Json winners{{"arm-dotprod", {{usual["shape"], other}}}};
  Json log{{"format", "quantc.tuning"}, {"version", 1}, {"processors", {{"a board", winners}}}};
  put("log.json", log.dump());
  EXPECT_EQ(first_layer({"--tuning-log", "log.json"})["kernel"], other);
  log["processors"]["another board"] = winners;
  put("log.json", log.dump());
  expect_refusal(2,
                 {"compile", "q.onnx", "--target", "arm", "-o", "x/", "--tuning-log", "log.json"},
                 {"'a board', 'another board'"});
}
#endif

}  // namespace
}  // namespace quantc::testing
