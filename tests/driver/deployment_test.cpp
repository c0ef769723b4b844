// Libraries for other systems than this one: old Linux, Windows, and those that Zig builds.

#include <dlfcn.h>

#include "data/tensors/npy.h"
#include "data/tensors/random_tensor.h"
#include "kernels/system/system.h"
#include "library/build.h"
#include "onnx/export.h"
#include "quantc/version.h"
#include "support/text.h"
#include "testing/arm_emulator.h"
#include "testing/demo_commands.h"
#include "testing/kernel_sweep.h"

namespace quantc::testing {
namespace {

class Deployment : public DemoCommands {
 protected:
  std::string shell(const std::string& command) const {
    const ProcessResult result = run_process({"sh", "-c", command}, at(""));
    EXPECT_EQ(result.status, 0) << command << result.output << result.errors;
    return result.output;
  }

  void quantize() const { json(quantizing({"--calib-method", "minmax"})); }

  /// With a cache and temporary folders of its own.
  std::string compiled_afresh(Arguments flags, const std::string& file) const {
    const TemporaryDirectory other;
    flags.insert(flags.begin(), {"compile", "q.onnx", "-o", other.path() / file});
    const ProcessResult result =
        quantc(flags, {"QUANTC_CACHE_DIR=" + (other.path() / "cache").string(),
                       "TMPDIR=" + other.path().string()});
    EXPECT_EQ(result.status, 0) << result.errors;
    return read_file(other.path() / file);
  }
};

TEST_F(Deployment, ALibrarySaysWhatItCameFromAndHasTheSameBytesEachTime) {
  json(quantizing({"--calib-method", "minmax", "--lib", "libm.so"}));
  const std::unique_ptr<void, int (*)(void*)> handle(dlopen(at("libm.so").c_str(), RTLD_NOW),
                                                     dlclose);
  ASSERT_TRUE(handle);
  const Json description =
      Json::parse(reinterpret_cast<const char* (*)()>(dlsym(handle.get(), "model_describe"))());
  EXPECT_EQ(description["quantc_version"], version());
  EXPECT_EQ(description["model_sha256"], shell("sha256sum q.onnx").substr(0, 64));
  EXPECT_TRUE(compiled_afresh({}, "libm.so") == read_file(at("libm.so")));
}

TEST_F(Deployment, EachWantOfMemoryOrAThreadIsAStatusAndLosesNothing) {
  Net net;
  Value* x = net.relu(net.conv(net.input({kUnknown, 3, 12, 12}), 8));
  x = net.add("Conv", {x, net.random({8, 1, 4, 2})}, {{"group", 8}, {"dilations", Ints{1, 2}}});
  for (const char* mode : {"nearest", "linear"}) {
    x = net.add("Resize", {net.conv(x, 4, 1), nullptr, net.floats({4}, {1, 1, 2, 1})},
                {{"mode", std::string(mode)}});
  }
  x = net.add("Pad", {net.add("Erf", {x}), net.ints({0, 0, 1, 1, 0, 0, 1, 1})},
              {{"mode", std::string("edge")}});
  x = net.add("Resize", {net.add("Sin", {x}), nullptr, net.floats({4}, {1, 2, 1, 1})},
              {{"mode", std::string("linear")}});
  put("m.onnx", onnx_io::export_onnx(net.finish({x})));
  json(quantizing({"--preprocess", "unit", "--calib-method", "minmax", "--lib", "libmodel.a"}));
  const std::string requests = shell(fmt::format(
      "cc -I. {} libmodel.a -lm -pthread -Wl,--wrap=malloc,--wrap=calloc,--wrap=posix_memalign,"
      "--wrap=free,--wrap=pthread_create && ./a.out",
      source_path("tests/library/starved_client.c").string()));
  EXPECT_GT(parse_number<int>(requests), 60);
}

TEST_F(Deployment, RefusesWhatWindowsCannotHave) {
  const auto refuses = [&](int status, Arguments flags, const std::vector<std::string>& words) {
    flags.insert(flags.begin(), {"compile", "m.onnx"});
    expect_refusal(status, flags, words, {"PATH=/nowhere", "CXX="});
  };
  refuses(2, {"--os", "mac", "-o", "m.so"}, {"--os", "linux, windows"});
  for (const char* output : {"m.so", "m.a", "m/"})
    refuses(2, {"--os", "windows", "-o", output}, {"must end in .dll"});
  refuses(2, {"--os", "linux", "-o", "m.DLL"}, {"must not end in .dll"});
  refuses(2, {"-o", "a:b.dll"}, {"no such name"});
  refuses(2, {"-o", "m.dll", "--runner", "check"}, {"--runner", ".exe"});
  for (const char* target : {"arm", "cuda"})
    refuses(2, {"-o", "m.dll", "--target", target}, {"--target x86"});
  refuses(2, {"-o", "m.dll", "--target", "x86", "--tune"}, {"--tuning-log"});
  refuses(1, {"-o", "m.dll", "--target", "x86"}, {"Zig", "quantc[compiler]"});
  refuses(1, {"-o", "m.so"}, {"apt install g++", "quantc[compiler]"});
  put("m.lib", "precious");
  refuses(2, {"-o", "m.dll"}, {"m.lib", "did not write"});
  expect_refusal(2, {"bench", "m.onnx", "--os", "windows"}, {"--runner"});
  put("old.sh", "case $1 in -dumpversion) echo 8 ;; *) g++ $1 ;; esac");
  expect_refusal(1, {"compile", "m.onnx", "-o", "m.so", "--cxx", "sh old.sh"}, {"8 is older"});
}

class SlowZig : public Deployment {
 protected:
  void SetUp() override {
    if (!find_program(zig_)) GTEST_SKIP() << "it needs tools/test --full, which installs Zig";
    Deployment::SetUp();
    quantize();
  }

  const std::string zig_ = path_from_environment("QUANTC_ZIG");
};

TEST_F(SlowZig, EverySweepEqualsTheReference) {
  for (const char* name : {"host", "x86-avx2", "arm-i8mm"}) {
    const target::Target& target = target::find_target(name);
    if (can_check(target)) expect_native_equals_reference(kernel_sweep(5, 100), target, zig_);
  }
  expect_native_equals_reference(wide_sweep(5, 20), target::find_target("host"), zig_);
}

TEST_F(SlowZig, BuildsForOldSystemsAndForArmWithNothingElse) {
  const Arguments only_zig{"PATH=" + fs::path(zig_).parent_path().string(), "CXX="};
  for (const char* target : {"host", "arm"}) {
    const ProcessResult built = quantc(
        {"compile", "q.onnx", "--target", target, "-o", "libm.so", "--runner", target, "--json"},
        only_zig);
    ASSERT_EQ(built.status, 0) << built.errors;
    EXPECT_EQ(Json::parse(built.output)["glibc"], "2.17");
    EXPECT_EQ(shell("readelf -dW --dyn-syms libm.so | grep -E 'SONAME|UND _Z|c\\+\\+' || true"),
              "");
  }
  EXPECT_THAT(shell("./host"), HasSubstr("passed on"));
  for (const ArmCore& core : has_arm_emulator() ? kArmCores : std::vector<ArmCore>()) {
    const std::string report = run_on_arm(core.name, {at("arm"), "--runs", "1"}).output;
    EXPECT_THAT(report, ::testing::AllOf(HasSubstr(core.target), HasSubstr("passed on")));
  }
  json({"compile", "q.onnx", "--cxx", zig_ + " c++", "-o", "libmodel.a"});
  put("main.c",
      "#include \"model.h\"\nint main(void) { model_context* c; return model_create(0, &c); }");
  shell("cc main.c libmodel.a -lm -pthread && ./a.out");
  EXPECT_TRUE(compiled_afresh({"--cxx", zig_}, "libmodel.a") == read_file(at("libmodel.a")));
}

class SlowWindows : public SlowZig {
 protected:
  void SetUp() override {
    if (!find_program("wine")) GTEST_SKIP() << "Wine is not installed";
    SlowZig::SetUp();
  }

  std::string wine(const std::string& command) const {
    return shell(fmt::format("WINEDEBUG=-all WINEPREFIX={}/wine wine {}",
                             path_from_environment("QUANTC_TOOLS_DIR").string(), command));
  }
};

TEST_F(SlowWindows, ADllNeedsOnlyTheSystemAndServesACMakeProject) {
  const Arguments flags{"--os", "windows", "--target", "x86", "--cxx", zig_, "--name", "first"};
  Arguments compiling{"compile", "q.onnx", "-o", "my model.dll", "--runner", "check.exe"};
  compiling.insert(compiling.end(), flags.begin(), flags.end());
  EXPECT_EQ(json(compiling)["import_library"], "my model.lib");
  json(compiling);  // over its own files
  EXPECT_TRUE(fs::exists(at("first.py")));
  EXPECT_THAT(shell("objdump -p 'my model.dll' | grep ^Name"), HasSubstr("my model.dll"));
  EXPECT_EQ(shell("objdump -p 'my model.dll' check.exe | grep 'DLL Name' | grep -viE "
                  "'kernel32|api-ms-win-crt' || true"),
            "");
  EXPECT_TRUE(compiled_afresh(flags, "my model.dll") == read_file(at("my model.dll")));
  const Json report = Json::parse(wine("check.exe --json --profile --threads 2"));
  EXPECT_EQ(report["passed"], true);
  EXPECT_EQ(report["exact"], true);
  EXPECT_EQ(report["threads"], std::min(2, kernels::usable_cores()));
  EXPECT_EQ(report["target"], target::find_target("host").name);

  json({"quantize", "m.onnx", "--calib", "photos", "--calib-method", "minmax", "--weights",
        "per-tensor", "-o", "other.onnx", "--lib", "second.dll", "--name", "second", "--cxx",
        zig_});
  const Tensor input = data::random_tensor({DType::kF32, {1, 1, 28, 28}}, 1);
  put("input", input.bytes());
  put("input.npy", data::to_npy(input));
  json({"run", "q.onnx", "--engine", "reference", "--input", "input.npy", "-o", "expected"});
  fs::copy_file(source_path("tests/library/client.c"), at("client.c"));
  put("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.18)
    project(user C)
    find_package(first REQUIRED PATHS .)
    find_package(second REQUIRED PATHS .)
    add_executable(client client.c)
    target_link_libraries(client first::first second::second))");
  shell(
      fmt::format("CC='{} cc -target x86_64-windows-gnu' cmake -B b -DCMAKE_SYSTEM_NAME=Windows "
                  "-DCMAKE_RC_COMPILER=true && cmake --build b",
                  zig_));
  EXPECT_TRUE(wine("b/client.exe input") ==
              data::read_tensor_file(at("expected/output_0.npy")).bytes());
}

TEST_F(SlowWindows, TheSweepEqualsTheReference) {
  const Graph graph = kernel_sweep(5, 100);
  const library::LibrarySettings settings{.target = target::find_target("host"),
                                          .toolchain = library::Toolchain::for_windows(zig_),
                                          .exact = true};
  const library::LibrarySources sources(graph, settings);
  put("sweep.exe", library::LibraryBuilder(sources, settings).runner(sweep_checks(graph)));
  EXPECT_THAT(wine("sweep.exe --runs 0"), HasSubstr("passed on 3 inputs, bit for bit"));
}

}  // namespace
}  // namespace quantc::testing
