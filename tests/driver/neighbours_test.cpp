// How quantc and its libraries behave among other processes, and within a caller's.

#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <thread>

#include "kernels/system/system.h"
#include "library/native_engine.h"
#include "testing/kernel_sweep.h"
#include "testing/small_models.h"

namespace quantc::testing {
namespace {

class Neighbours : public SmallModels {
 protected:
  static std::unique_ptr<execute::Engine> native(const Graph& graph) {
    return library::NativeEngine::load(
        library::build_library(graph, {target::find_target("host"), library::Toolchain::find("")}),
        2);
  }
};

TEST_F(Neighbours, ALibraryGivesTheSameBitsAfterAForkAndInAnyRoundingMode) {
  const Graph graph =
      realized(quantized(net_.finish({net_.conv(net_.conv(net_.input({1, 16, 40, 40}), 32), 8)})));
  const Tensors inputs = random_inputs(graph);
  auto engine = native(graph);
  const Tensors expected = engine->run(inputs);
  for (const int mode : {FE_UPWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
    const Tensors own = engine->run(inputs);
    const int after = std::fegetround();
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(after, mode);
    expect_identical(own, expected);
  }
  for (const bool runs : {true, false}) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      const bool is_same = !runs || engine->run(inputs)[0].bytes() == expected[0].bytes();
      engine.reset();
      _exit(is_same ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0) << runs;
  }
  expect_identical(engine->run(inputs), expected);
}

TEST_F(Neighbours, OpenMpNeitherSpinsLongNorBindsUsToOneCore) {
  save({net_.relu(net_.input({1, 4}))});
  const ProcessResult result =
      quantc({"bench", "m.onnx", "--runs", "1", "--json"},
             {"-u", "OMP_WAIT_POLICY", "OMP_PROC_BIND=true", "OMP_DISPLAY_ENV=verbose"});
  EXPECT_EQ(Json::parse(result.output)["threads"], kernels::usable_cores());
  EXPECT_THAT(result.errors,
              ::testing::AnyOf(HasSubstr("GOMP_SPINCOUNT = '500'"), HasSubstr("KMP_BLOCKTIME='0")));
}

TEST_F(Neighbours, AKilledQuantcTakesItsCompilerAlong) {
  save({net_.relu(net_.input({1, 4}))});
  put("slow-cxx",
      "#!/bin/sh\nsleep 100 &\necho $! >" + at("pid").string() + "\nkill -9 $PPID\nwait\n");
  fs::permissions(at("slow-cxx"), fs::perms::owner_all);
  EXPECT_EQ(quantc({"compile", "m.onnx", "-o", "libm.so", "--cxx", at("slow-cxx")},
                   {"TMPDIR=" + at("").string()})
                .status,
            128 + SIGKILL);
  const fs::path facts =
      fs::path("/proc") / std::to_string(std::stoi(read_file(at("pid")))) / "cwd";
  std::error_code ignored;
  for (int i = 0; i < 200 && fs::exists(facts, ignored); ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_FALSE(fs::exists(facts, ignored));
}

TEST_F(Neighbours, TheWrapperNarrowsNoIntegerInSilence) {
  const auto python = [&](const std::string& program) {
    return run_process({"env", "/usr/bin/python3", "-Bc", program}, at(""));
  };
  if (python("import numpy").status != 0) GTEST_SKIP() << "it needs python3-numpy";
  save({net_.add("Gather", {net_.floats({2}, {5, 7}), net_.input({1}, DType::kS32)})});
  json({"compile", "m.onnx", "-o", "libm.so"});
  const auto looked_up = [&](const char* id) {
    return python(fmt::format("import model; print(model.Model().run([{}])[0][0])", id));
  };
  EXPECT_EQ(looked_up("1").output, "7.0\n");
  EXPECT_THAT(looked_up("2**32 + 1").errors, HasSubstr("do not fit int32"));
  EXPECT_THAT(looked_up("2").errors, HasSubstr("out of range"));
}

TEST_F(Neighbours, AnIndexOutOfRangeIsAnErrorInEveryEngine) {
  const Graph graph =
      net_.finish({net_.add("Gather", {net_.random({5, 2}), net_.input({2}, DType::kS64)})});
  const auto ids = [](int64_t id) { return Tensors{Tensor::list(Ints{0, id})}; };
  const auto emulator = library::NativeEngine::load(
      library::build_library(graph, {emulated_cuda(80), library::Toolchain::find("")}), 1);
  const auto library = native(graph);
  for (const int64_t id : {5, -6}) {
    for (execute::Engine* engine :
         std::initializer_list<execute::Engine*>{library.get(), emulator.get()}) {
      expect_error(ErrorKind::kInput, {"out of range"}, [&] { engine->run(ids(id)); });
      expect_identical(engine->run(ids(-5)), run_plainly(graph, ids(0)));
    }
    expect_error(ErrorKind::kInput, {"Gather", "out of range"},
                 [&] { run_everywhere(graph, ids(id)); });
  }
}

}  // namespace
}  // namespace quantc::testing
