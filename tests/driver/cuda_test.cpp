// --target cuda with the real toolkit. Nothing here needs a GPU.

#include <regex>

#include "codegen/lower/lower.h"
#include "codegen/plan/plan.h"
#include "driver/realization.h"
#include "library/tuner.h"
#include "onnx/export.h"
#include "support/text.h"
#include "target/devices.h"
#include "testing/demo_commands.h"
#include "testing/kernel_sweep.h"
#include "testing/machine_code.h"

namespace quantc::testing {
namespace {

class CudaCommands : public DemoCommands {
 protected:
  void SetUp() override {
    DemoCommands::SetUp();
    json(quantizing({"--calib-method", "minmax"}));
  }

  static Arguments compiling(const std::string& model, const Arguments& more) {
    Arguments arguments{"compile", model, "--target", "cuda"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  }

  std::string output_of(const Arguments& command) const {
    const ProcessResult result = run_process(command, at(""));
    EXPECT_EQ(result.status, 0) << join(command, " ") << result.output << result.errors;
    return result.output;
  }

  void expect_runner_to_pass_or_say_why_not(const fs::path& runner) const {
    const ProcessResult result = run_process({at(runner)});
    EXPECT_EQ(result.status, target::has_gpu() ? 0 : 1) << result.errors;
    if (!target::has_gpu()) {
      EXPECT_THAT(result.errors, HasSubstr("there is no NVIDIA"));
    }
  }
};

TEST_F(CudaCommands, RefuseWhatCannotWork) {
  for (const char* architecture : {"ampere", "53", "80,", "90a"})
    expect_refusal(2, compiling("q.onnx", {"-o", "d/", "--cuda-arch", architecture}),
                   {"--cuda-arch"});
  expect_refusal(2, {"compile", "q.onnx", "-o", "x.so", "--cuda-arch", "87"}, {"--target cuda"});
  expect_refusal(2, {"bench", "q.onnx", "--device", "1"}, {"--device", "--target cuda"});
  expect_refusal(1, compiling("q.onnx", {"-o", "x.so"}), {"CUDACXX"}, {"CUDACXX=absent-nvcc"});
  if (target::has_gpu()) return;
  expect_refusal(1, {"bench", "q.onnx", "--target", "cuda"}, {"NVIDIA driver"});
  expect_refusal(1, compiling("q.onnx", {"-o", "d/", "--tune"}), {"NVIDIA driver"});
}

TEST_F(CudaCommands, InspectCountsTheLaunches) {
  const Json result = json({"inspect", "q.onnx", "--target", "cuda", "--after", "codegen"});
  EXPECT_THAT(result["ir"].get<std::string>(),
              HasSubstr(fmt::format("std::array<Step, {}> kSteps", result["launches"].get<int>())));
  EXPECT_THAT(quantc({"inspect", "q.onnx", "--target", "cuda"}).output, HasSubstr("launches"));
  EXPECT_FALSE(json({"inspect", "q.onnx"}).contains("launches"));
}

TEST_F(CudaCommands, TakeTheTuningLogOfTheNamedDevice) {
  put("driver.cpp", R"(#include <cstdio>
    extern "C" {
    int cuInit(unsigned) { return 0; }
    int cuDeviceGetCount(int* count) { *count = 2; return 0; }
    int cuDeviceGet(int* handle, int number) { *handle = number; return number < 2 ? 0 : 101; }
    int cuDeviceGetName(char* name, int size, int handle) { return snprintf(name, size, "Card %d", handle) < 0; }
    int cuDeviceGetAttribute(int* value, int which, int) { *value = which == 75 ? 8 : 7; return 0; }
    })");
  library::Toolchain::find("").run({"-shared", "-fPIC", "driver.cpp", "-o", "libcuda.so.1"},
                                   at(""));
  const Arguments with_driver{"LD_LIBRARY_PATH=" + at("").string()};
  expect_refusal(1, {"bench", "q.onnx", "--target", "cuda", "--device", "2"}, {"no GPU 2"},
                 with_driver);

  const driver::Model model = driver::Model::load(at("q.onnx"), {});
  const Graph graph = driver::realize_fixed(model, model.inputs.fixed_shapes()).graph;
  const std::vector<codegen::Step> steps =
      codegen::plan(graph, *codegen::backend_for(target::find_target("cuda"))).steps;
  const auto layer = std::ranges::find_if(steps, [](const codegen::Step& step) {
    return step.choice && step.choice->kernel.family == target::LayerKernel::Family::kMma;
  });
  ASSERT_NE(layer, steps.end());
  library::TuningLog log;
  log.processors["Card 1"]["cuda"][layer->choice->shape] = "dp4a 8";
  put("log.json", log.to_json());
  const auto source_for = [&](const char* device) {
    const Arguments flags{"-o", "d/", "--tuning-log", "log.json", "--device", device};
    EXPECT_EQ(quantc(compiling("q.onnx", flags), with_driver).status, 0);
    const std::string source = read_file(at("d/src/layers-cuda.cu"));
    const size_t facts = source.find(layer->choice->shape);
    return source.substr(source.rfind('\n', facts), 30);
  };
  EXPECT_THAT(source_for("0"), HasSubstr("mma_conv"));
  EXPECT_THAT(source_for("1"), HasSubstr("dp4a_conv"));
}

class CudaToolkit : public CudaCommands {
 protected:
  void SetUp() override {
    if (!find_program("nvcc")) GTEST_SKIP() << "the CUDA Toolkit is not installed";
    CudaCommands::SetUp();
  }

  /// The kernels that multiply use the tensor cores, and keep all in registers.
  void expect_good_machine_code(const std::string& binary, size_t architectures) const {
    if (!find_program("cuobjdump")) GTEST_SKIP() << "run tools/setup-python sass-tools";
    const std::string usage = output_of({"cuobjdump", "--dump-resource-usage", binary});
    const std::regex layer_kernel(
        R"(Function (\S*(MmaConv|IntMatMul|Attention|Depthwise|Dp4aConv)\S*):\s+(.*))");
    size_t on_tensor_cores = 0;
    for (std::sregex_iterator it(usage.begin(), usage.end(), layer_kernel), end; it != end; ++it) {
      EXPECT_THAT(it->str(3), HasSubstr("STACK:0 ")) << it->str(1);
      on_tensor_cores += it->str(2) != "Depthwise" && it->str(2) != "Dp4aConv" ? 1 : 0;
    }
    size_t with_imma = 0;
    for (const GpuFunction& function :
         GpuFunction::all_in(output_of({"cuobjdump", "--dump-sass", binary}))) {
      const auto is = [&](const char* kernel) {
        return function.name.find(kernel) != std::string::npos;
      };
      const double share = function.share_of_products();
      with_imma += share > 0 && !is("Peak") ? 1 : 0;
      if (!is("MmaConvILi128E") || !is("ELi16E") || is("Rescale") || is("Gate")) continue;
      EXPECT_GT(share, is("ILi128ELi128E")  ? 0.2
                       : is("ILi128ELi64E") ? 0.11
                                            : 0.05)
          << function.name;
    }
    EXPECT_GE(on_tensor_cores, architectures);
    EXPECT_EQ(with_imma, on_tensor_cores);
  }
};

TEST_F(CudaToolkit, BuildsAnInt8LibraryThatNeedsOnlyTheDriver) {
  const Json result = json(
      compiling("q.onnx", {"-o", "libmodel.so", "--runner", "runner", "--cuda-arch", "sm_87"}));
  EXPECT_EQ(result["target"], "cuda");
  const std::string symbols =
      output_of({"readelf", "--dynamic", "--dyn-syms", "-W", "libmodel.so"});
  EXPECT_THAT(symbols, HasSubstr("model_enqueue"));
  EXPECT_THAT(symbols, ::testing::Not(HasSubstr("libcud")));
  expect_runner_to_pass_or_say_why_not("runner");
  if (!target::has_gpu())
    expect_refusal(1, {"bench", "libmodel.so"}, {"cuda library", "no NVIDIA"});
  expect_refusal(2, compiling("q.onnx", {"-o", "x.so", "--cuda-arch", "79"}), {"79", "80, "});
}

using SlowCudaToolkit = CudaToolkit;

TEST_F(SlowCudaToolkit, FloatConvolutionsLinkCudnn) {
  json(compiling("m.onnx", {"-o", "libmodel.so", "--runner", "runner", "--cuda-arch", "80"}));
  EXPECT_THAT(output_of({"readelf", "--dynamic", "libmodel.so"}), HasSubstr("libcudnn"));
  expect_runner_to_pass_or_say_why_not("runner");
  const std::string symbols = output_of({"nm", "--dynamic", "--undefined-only", "libmodel.so"});
  EXPECT_THAT(symbols, HasSubstr("cudnnBackendExecute"));
  EXPECT_THAT(symbols,
              ::testing::Not(::testing::ContainsRegex("cudnn\\w*(Convolution|Filter|Tensor)")));
}

/// It checks an operation's descriptors against each other with no GPU.
TEST_F(SlowCudaToolkit, TheRealCudnnTakesOurConvolutions) {
  put("main.cpp", R"(#include "kernels/cuda/cudnn_conv.h"
    using namespace quantc::kernels::cuda;
    int status(int height, int is_transposed, CudnnFormat format) try {
      convolution_of({{2, 16, {9, height, 3, 2, 1, 1, 1}, {8, 4, 3, 1, 2}}, 32, 2, is_transposed}, format);
      return 0;
    } catch (const Failure& failure) { return failure.status / 1000; }
    int main() {
      const CudnnFormat planes{CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, false, 4};
      printf("%d %d %d %d %d", status(5, 0, planes), status(5, 1, planes), status(6, 0, planes),
             status(5, 0, {CUDNN_DATA_HALF, CUDNN_DATA_FLOAT, true, 16, 0.5}),
             status(5, 0, {CUDNN_DATA_INT8, CUDNN_DATA_INT32, true, 16, 0.5}));
    })");
  output_of({"nvcc", "-std=c++20", "-include", "cstdio", "-I", source_path("src"), "main.cpp",
             "-lcudnn"});
  EXPECT_EQ(output_of({at("a.out")}), "0 0 22 0 0");
}

TEST_F(SlowCudaToolkit, SourcesBuildWithCMakeAndTheirHostCodeForAJetson) {
  const ProcessResult written =
      quantc(compiling("m.onnx", {"-o", "d/", "--cuda-arch", "87"}), {"CUDACXX=absent-nvcc"});
  ASSERT_EQ(written.status, 0) << written.errors;
  output_of({"cmake", "-S", "d", "-B", "b"});
  output_of({"cmake", "--build", "b"});
  expect_runner_to_pass_or_say_why_not("b/model-runner");

  const auto cross = find_program("aarch64-linux-gnu-g++");
  if (!cross) GTEST_SKIP() << "there is no compiler for AArch64";
  json(compiling("q.onnx", {"-o", "d/", "--cuda-arch", "87"}));
  const fs::path headers = fs::canonical(*find_program("nvcc")).parent_path() / "../include";
  for (const char* source : {"interface.cpp", "layers-cuda.cu", "runner.cpp"}) {
    output_of({"env", "-C", "d/src", "nvcc", "-ccbin", *cross, "-std=c++20", "-arch=sm_87",
               "--expt-relaxed-constexpr", "-I.", "-I", headers, "-c", source, "-o", "host.o"});
    EXPECT_THAT(output_of({"readelf", "--file-header", "d/src/host.o"}), HasSubstr("AArch64"));
  }
}

TEST_F(SlowCudaToolkit, TheBundleBuildsWithNvccAlone) {
  output_of({"env", "QUANTC_IS_BUILT=1", source_path("tools/gpu-check"), "b.tar.gz", "q.onnx"});
  output_of({"tar", "xf", "b.tar.gz"});
  const ProcessResult result = target::has_gpu()
                                   ? run_process({at("gpu-check/run"), "first", "sweeps"})
                                   : run_process({at("gpu-check/run"), "--arch", "90", "build"});
  EXPECT_EQ(result.status, 0) << result.output << result.errors;
  EXPECT_TRUE(fs::exists(at("gpu-check/cases/q-batch-128/libmodel.so")));
  expect_good_machine_code("gpu-check/cases/sweep-0/runner", 1);
}

using SlowGpuCheck = CudaCommands;

TEST_F(SlowGpuCheck, TunesAndFindsWrongResultsOnTheEmulator) {
  QdqNet net;
  put("small.onnx", onnx_io::export_onnx(
                        testing::quantized(net.finish({net.conv(net.input({1, 64, 2, 2}), 32)}))));
  output_of({"env", "QUANTC_IS_BUILT=1", source_path("tools/gpu-check"), "b.tar.gz", "small.onnx"});
  output_of({"tar", "xf", "b.tar.gz"});
  fs::create_directory(at("bin"));
  fs::create_symlink(source_path("tests/scripts/emulated-nvcc"), at("bin/nvcc"));
  const auto tune = [&] {
    return run_process({"env", fmt::format("PATH={}:{}", at("bin").string(), std::getenv("PATH")),
                        at("gpu-check/run"), "--arch", "90", "tune"});
  };
  const ProcessResult tuned = tune();
  ASSERT_EQ(tuned.status, 0) << tuned.output << tuned.errors;
  const auto log = library::TuningLog::read(at("gpu-check/tuning-small-batch-1.json"));
  EXPECT_EQ(log.processors.begin()->second.at("cuda").size(), 1);
  const std::string checks = "gpu-check/cases/small-batch-1/quantc-checks.bin";
  std::string bytes = read_file(at(checks));
  bytes.back() ^= 1;
  put(checks, bytes);
  EXPECT_THAT(tune().errors, HasSubstr("differs from the reference"));
}

TEST(SlowCudaTuning, TimesEachCandidateAndKeepsTheBits) {
  QdqNet net;
  const Graph graph = realized(quantized(net.finish({net.conv(net.input({1, 64, 4, 4}), 32)})));
  const TemporaryDirectory folder;
  const target::Target emulator = emulated_cuda(80);
  const library::LibrarySettings settings =
      library::Tuner(emulator, true, folder.path() / "log.json")
          .tuned(graph, {emulator, library::Toolchain::find("")});
  const codegen::Choices& choices = settings.choices.at(emulator.name);
  EXPECT_EQ(choices.winners.size(), 1);
  EXPECT_EQ(library::TuningLog::read(folder.path() / "log.json")
                .processors.begin()
                ->second.at(emulator.name),
            choices.winners);
  expect_native_equals_reference(graph, emulator, "", choices);
}

class CudaZoo : public CudaToolkit, public ::testing::WithParamInterface<std::string> {};

/// The default architectures are 75, 80, 87 and 90.
TEST_P(CudaZoo, BuildsForEveryArchitectureAndStaysInInt8) {
  const fs::path model = path_from_environment("QUANTC_MODELS_DIR") / (GetParam() + ".onnx");
  if (!fs::exists(model)) GTEST_SKIP() << "run tools/setup-python " << GetParam();
  json({"quantize", model, "--calib", "photos", "--calib-method", "minmax", "-o", "zoo.onnx"});
  json(compiling("zoo.onnx",
                 {"-o", "libzoo.so", "--batch", GetParam() == "resnet50" ? "128" : "1"}));
  EXPECT_THAT(output_of({"readelf", "--dynamic", "libzoo.so"}), ::testing::Not(HasSubstr("cudnn")));
  if (GetParam() == "resnet50") {
    EXPECT_LE(json({"inspect", "zoo.onnx", "--target", "cuda"})["launches"], 58);
  }
  expect_good_machine_code("libzoo.so", 4);
  if (IsSkipped()) return;
  // A product without a rounding mode may be contracted.
  const std::string code = output_of({"cuobjdump", "--dump-ptx", "libzoo.so"});
  EXPECT_NE(code.find("mul.rn.f32"), std::string::npos);
  EXPECT_EQ(code.find("mul.f32"), std::string::npos);
}

INSTANTIATE_TEST_SUITE_P(Slow, CudaZoo,
                         ::testing::Values("resnet18", "resnet50", "resnet50_v2", "mobilenet_v2",
                                           "mobilenet_v3_large", "efficientnet_b0", "densenet161",
                                           "inception_v3", "googlenet", "vit_b32", "vit_b16",
                                           "keras_resnet50"),
                         as_test_name);

}  // namespace
}  // namespace quantc::testing
