#include <regex>
#include <set>

#include "codegen/emit/emit.h"
#include "codegen/lower/lower.h"
#include "codegen/plan/plan.h"
#include "kernels/integer/epilogue.h"
#include "library/build.h"
#include "library/source_files.h"
#include "support/subprocess.h"
#include "support/text.h"
#include "testing/kernel_sweep.h"
#include "testing/open_graphs.h"

namespace quantc::testing {
namespace {

constexpr int kQuickCases = 150;

/// Where the processor lacks the instructions, a library is still compiled: in the quick
/// tests, a small one.
void sweep(const std::string& target_name, uint64_t seed, int cases, const std::string& cxx = "") {
  const target::Target target = target_named(target_name);
  if (can_check(target))
    return expect_native_equals_reference(kernel_sweep(seed, cases), target, cxx);
  if (target.machine == target::find_target("host").machine) {
    const Graph graph =
        cases > kQuickCases ? kernel_sweep(seed, cases) : wide_open_model().realized();
    EXPECT_THAT(library::build_library(graph, {target, library::Toolchain::find(cxx)}).binary,
                HasSubstr(target.name));
  }
  GTEST_SKIP() << "this processor cannot run " << target.name << "; its emulator stands in";
}

using KernelSweep = ::testing::TestWithParam<std::string>;
TEST_P(KernelSweep, EqualsTheReference) {
  constexpr int kEmulatedCases = 50;  // they take long to compile and to run
  const bool is_real = target_named(GetParam()).runs_here() && !GetParam().ends_with("emulated");
  sweep(GetParam(), 1, is_real ? kQuickCases : kEmulatedCases);
}
INSTANTIATE_TEST_SUITE_P(Each, KernelSweep, ::testing::ValuesIn(swept_targets()), as_test_name);

using LongKernelSweep = ::testing::TestWithParam<std::string>;
TEST_P(LongKernelSweep, EqualsTheReferenceUnderClang) {
  if (!find_program("clang++")) GTEST_SKIP() << "clang++ is not installed";
  sweep(GetParam(), 2, 1500, "clang++");
}

INSTANTIATE_TEST_SUITE_P(Slow, LongKernelSweep, ::testing::ValuesIn(swept_targets()), as_test_name);

TEST(WideKernelSweep, EqualsTheReference) {
  expect_native_equals_reference(wide_sweep(1, 40), target::find_target("host"));
}

TEST(WideKernelSweep, EqualsTheReferenceOnAGpu) {
  expect_native_equals_reference(wide_sweep(2, 20), emulated_cuda(80));
}

TEST_P(LongKernelSweep, EqualsTheReferenceWith16Bits) {
  const target::Target target = target_named(GetParam());
  if (!can_check(target)) GTEST_SKIP() << "this processor cannot run it; its emulator stands in";
  expect_native_equals_reference(wide_sweep(3, 100), target);
}

using TunedKernelSweep = ::testing::TestWithParam<std::string>;
TEST_P(TunedKernelSweep, EveryCandidateEqualsTheReference) {
  const target::Target target = target_named(GetParam());
  const Graph graph = kernel_sweep(3, 40);
  const std::string usual = layers_source(graph, target);
  size_t trial = 1;
  for (; layers_source(graph, target, {.trial = trial}) != usual; ++trial) {
    SCOPED_TRACE(fmt::format("candidate {}", trial));
    expect_native_equals_reference(graph, can_check(target) ? target : target.emulated(), "",
                                   {.trial = trial});
  }
  EXPECT_GT(trial, 4);
}
INSTANTIATE_TEST_SUITE_P(Slow, TunedKernelSweep,
                         ::testing::Values("x86-avx2", "x86-avx512vnni", "x86-amx", "arm-i8mm"),
                         as_test_name);

/// A model may need any of them, and they share a namespace.
TEST(KernelHeaders, CompileTogether) {
  const TemporaryDirectory folder;
  std::string source;
  for (const auto& [name, text] : library::kernel_sources()) {
    write_file(folder.path() / name, text);
    if (!name.starts_with("kernels/x86/") && !name.starts_with("kernels/arm/") &&
        name != "kernels/system/windows.h")
      source += fmt::format("#include \"{}\"\n", name);
  }
  write_file(folder.path() / "all.cpp", source);
  EXPECT_NO_THROW(library::Toolchain::find("").run(
      {"-std=c++20", "-fsyntax-only", "-DQUANTC_CUDA_EMULATOR=80", "-iquote.", "all.cpp"},
      folder.path()));
}

TEST(KernelSweepCases, OverwriteTheResidualInEachKindOfLayer) {
  const auto backend = codegen::backend_for(target::find_target("x86-avx2"));
  const codegen::Program program =
      codegen::lower(codegen::plan(kernel_sweep(1, kQuickCases), *backend), *backend);
  std::set<std::string> kinds;
  for (const codegen::Program::Call& call : program.calls()) {
    if (call.layer_kernel.empty()) continue;
    const codegen::Address& residual = call.inputs.at(kernels::kResidual);
    const int overwritten = program.activations().at(call.outputs.at(0).index).may_overwrite;
    if (residual.space == kernels::Space::kArena && std::cmp_equal(residual.index, overwritten))
      kinds.insert(split(call.layer_kernel, ' ').at(0));
  }
  EXPECT_THAT(kinds, ElementsAre("depthwise", "direct", "winograd"));
}

TEST(KernelSweepCases, TakeSixteenBitsInOnePassAndInTwo) {
  const std::string source =
      layers_source(wide_sweep(1, 40), target::find_target("x86-avx512vnni"));
  for (const char* call : {"<conv<Avx512VnniWide.*uint16_t>>", "<sliding_depthwise<Avx512VnniWide",
                           "<dilated_conv<Avx512VnniWide", "<sliding_conv<Avx512VnniWide",
                           "<conv<Avx512Vnni, .*, true>, [1-4], void>>"})
    EXPECT_TRUE(std::regex_search(source, std::regex(call))) << call;
}

TEST(KernelSweepCases, SlideAlongRowsWhereOneVectorHoldsTheFilters) {
  for (const char* name : {"x86-avx512vnni", "arm-dotprod"})
    EXPECT_THAT(layers_source(kernel_sweep(1, 0), target::find_target(name)),
                HasSubstr("<sliding_conv<"))
        << name;
}

TEST(KernelSweepCases, ReachTheMatrixUnit) {
  const target::Target& target = target::find_target("x86-amx");
  const std::string source = layers_source(kernel_sweep(1, kQuickCases), target);
  for (const char* rest : {"uint8_t.*, 2, void>>", "uint8_t.*, 4, void>>", "float",
                           ".*>, uint8_t, ", ".*Rescale<Isa>>", ".*Gate<Isa, uint8_t>>"}) {
    const std::regex call(std::string("matrix_conv<Amx, Epilogue<Output<Isa, ") + rest);
    EXPECT_TRUE(std::regex_search(source, call)) << rest;
  }
}

TEST(KernelSweepCases, ReachEveryKernelFamily) {
  const target::Target& target = target::find_target("x86-avx2");
  const std::string source = layers_source(kernel_sweep(1, kQuickCases), target);
  for (const char* kernel :
       {"<conv<Avx2, Epilogue<Output<Isa, uint8_t, Activation::kNone>, uint8_t",
        "<conv<Avx2Pairs, Epilogue<Output<Isa, float",
        "<conv<Avx2Fours, Epilogue<Output<Isa, float",
        "Rescale<Isa>>",
        "Gate<Isa, uint8_t>>",
        "<sliding_depthwise<Avx2, Epilogue<Output<Isa, uint8_t, Activation::kSwish>",
        "<dilated_conv<",
        "<pointwise<Isa, float",
        "<pointwise<Isa, uint8_t",
        "<softmax_across<",
        "<moments_of_runs>",
        "<find_ranges<",
        "Activation::kPRelu>",
        "<int_matmul<",
        "<attention<void",
        "<attention<Output<Isa, uint8_t",
        "Activation::kNone>, void, true,",
        "Activation::kHardSwish>, void, true,",
        "<quantize_image<",
        "<quantize_normalized<",
        "<quantize_floats<Isa, uint8_t, true>",
        "<int_softmax<",
        "<int_layer_norm<",
        "<look_up<",
        "<affine<",
        "<combine<",
        "<resize_nearest<",
        "<int_resize<",
        "<dynamic_terms>",
        "Winograd<2>, 2>",
        "Winograd<4>, 2>",
        "<depthwise<",
        "<int_max_pool<",
        "<int_average_pool<Output<Isa, float",
        "<int_average_pool<Output<Isa, uint8_t",
        "<quantize_floats<",
        "<convert<uint32_t>",
        "<convert<uint8_t>",
        "<float_conv>",
        "<float_depthwise>",
        "<float_matmul>"}) {
    EXPECT_NE(source.find(kernel), std::string::npos) << kernel;
  }
}

}  // namespace
}  // namespace quantc::testing
