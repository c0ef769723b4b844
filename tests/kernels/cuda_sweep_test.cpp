// The GPU's kernels and runtime, on the emulator.

#include "codegen/emit/emit.h"
#include "codegen/lower/lower.h"
#include "codegen/plan/plan.h"
#include "kernels/cuda/layout.h"
#include "library/native_engine.h"
#include "testing/emulator_runner.h"
#include "testing/kernel_sweep.h"

namespace quantc::testing {
namespace {

constexpr int kQuickGpuCases = 100;
constexpr int kHopperCases = 25;

/// An Orin has so few multiprocessors that small layers get the large tiles too.
TEST(CudaSweep, EqualsTheReference) {
  expect_native_equals_reference(kernel_sweep(1, kQuickGpuCases, true), emulated_cuda(87));
}

/// From sm_90 on, kernels overlap.
TEST(CudaSweep, EveryKernelEqualsTheReferenceOnHopper) {
  const Graph graph = kernel_sweep(2, kHopperCases, true);
  const target::Target target = emulated_cuda(90);
  expect_native_equals_reference(graph, target, "", dealt_gpu_kernels(graph, target, 0));
}

TEST(CudaSweep, ReachesEveryKernel) {
  const target::Target target = emulated_cuda(87);
  const std::string source = layers_source(kernel_sweep(1, kQuickGpuCases, true), target);
  EXPECT_THAT(source, ::testing::Not(HasSubstr("cudnn")));
  for (const char* kernel : {"<mma_conv<128, 128, 16",
                             "<mma_conv<128, 64,",
                             "<mma_conv<64, 64, 16",
                             "<mma_conv<128, 32,",
                             ", 8, Output<",
                             ", 4, Output<",
                             " split ",
                             "<dp4a_conv<",
                             "<depthwise<1,",
                             "<depthwise<4,",
                             "<int_matmul<Output<float",
                             "<int_matmul<Output<uint8_t",
                             "<quantize_image>",
                             "<quantize_normalized<uint8_t>",
                             "<quantize_floats<uint8_t, true>",
                             "<int_softmax<",
                             "<int_layer_norm<",
                             "<look_up>",
                             "<affine<",
                             "<combine<",
                             "<resize_nearest<uint8_t>",
                             "<int_resize<",
                             "<dynamic_terms>",
                             "<quantize_to_range>",
                             ", Rescale>",
                             ", Gate<uint8_t>>",
                             "<attention<void, ",
                             "<attention<Output<uint8_t",
                             "<pointwise<",
                             "<softmax_across<",
                             "<moments_of_runs>",
                             "<int_max_pool<uint8_t>",
                             "<int_average_pool<",
                             "<convert<uint8_t>"})
    EXPECT_NE(source.find(kernel), std::string::npos) << kernel;
}

/// Without copies in the background; and without tensor cores.
TEST(CudaSweep, OlderArchitecturesEqualTheReference) {
  QdqNet net;
  Value* x = net.input({1, 48, 7, 9});
  const Graph graph = realized(quantized(net.finish({net.conv(net.conv(x, 40), 70, 1)})));
  for (const int architecture : {75, 61})
    expect_native_equals_reference(graph, emulated_cuda(architecture));
}

TEST(CudaSweep, FloatOperatorsAreCloseToTheReference) {
  const Graph graph = float_sweep();
  const library::Check check = sweep_checks(graph).front();
  const library::BuiltLibrary library =
      library::build_library(graph, {emulated_cuda(80), library::Toolchain::find("")});
  expect_close(library::NativeEngine::load(library, 1)->run(check.inputs), check.outputs);
}

TEST(CudaSweep, IndexingEqualsTheReference) {
  const Graph graph = index_sweep();
  const std::string source = layers_source(graph, emulated_cuda(80));
  for (const char* kernel : {"<order_best<", "<find_extremes<", "<list_boxes>", "<update_slices<",
                             "<gather<", "<gather_slices<", "<reduce<"})
    EXPECT_THAT(source, HasSubstr(std::string("kernel") + kernel));
  expect_native_equals_reference(graph, emulated_cuda(80));
}

TEST(CudaDivisor, IsExactAtTheEdges) {
  for (const int value : {1, 2, 3, 7, 48, 224, 65537, (1 << 30) + 1, INT32_MAX}) {
    for (const int number : {0, 1, value - 1, value, INT32_MAX / value * value - 1, INT32_MAX}) {
      const auto [quotient, remainder] = kernels::cuda::Divisor(value).divide(number);
      EXPECT_EQ(quotient, number / value);
      EXPECT_EQ(remainder, number % value);
    }
  }
}

using SlowCudaSweep = EmulatorRunner;

TEST_F(SlowCudaSweep, EveryArchitectureAndCandidateEqualsTheReference) {
  for (const int architecture : {61, 75, 90})
    expect_native_equals_reference(kernel_sweep(architecture, 200, true),
                                   emulated_cuda(architecture));
  const Graph graph = kernel_sweep(3, 25, true);
  for (const size_t trial : {1, 2, 4, 7})
    expect_native_equals_reference(graph, emulated_cuda(80), "", {.trial = trial});
}

TEST_F(SlowCudaSweep, IsCleanUnderTheSanitizers) {
  const std::string cxx = "g++ -fsanitize=address,undefined -fno-sanitize-recover=all";
  build_runner(kernel_sweep(4, 50, true), true, cxx);
  const ProcessResult exact = run_runner();
  EXPECT_EQ(exact.status, 0) << exact.output << exact.errors;
  build_runner(index_sweep(), true, cxx);
  const ProcessResult indexing = run_runner();
  EXPECT_EQ(indexing.status, 0) << indexing.output << indexing.errors;
  build_runner(float_sweep(), false, cxx);
  const ProcessResult floats = run_runner();
  EXPECT_EQ(floats.status, 0) << floats.output << floats.errors;
}

/// The emulator is only of use if it notices these mistakes.
TEST_F(SlowCudaSweep, AKernelThatWaitsTooLittleFails) {
  QdqNet net;
  const Graph graph = realized(quantized(net.finish({net.conv(net.input({1, 512, 5, 5}), 64)})));
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"await_copies<kAhead - 1>", "await_copies<kAhead - 1>"},
      {"synchronize_block();  // the oldest", "//"},
      {"await_copies<kAhead - 1>", "await_copies<kAhead>"},
      {"publish_writes();\n  synchronize_block();", "publish_writes();"},
      {"publish_writes();\n  synchronize_block();", "synchronize_block();"},
      {"synchronize_block();\n  if (*arrived", "if (*arrived"}};
  const library::LibrarySources sources(
      graph, {.target = emulated_cuda(87), .toolchain = {}, .exact = true});
  for (const auto& [right, wrong] : mistakes) {
    library::SourceFiles files = sources.files();
    files.merge(sources.runner_files(sweep_checks(graph)));
    std::string& text = files.at("kernels/cuda/conv.h");
    text.replace(text.find(right), right.size(), wrong);
    for (const auto& [name, contents] : files) put(name, contents);
    std::vector<std::string> arguments = sources.runner_unit().flags;
    for (const library::Unit& unit : sources.units()) arguments.push_back(unit.source());
    arguments.insert(arguments.end(), {"runner.cpp", "-iquote.", "-o", "runner"});
    library::Toolchain::find("").run(arguments, at(""));
    EXPECT_EQ(run_runner().status == 0, right == wrong) << right;
  }
}

}  // namespace
}  // namespace quantc::testing
