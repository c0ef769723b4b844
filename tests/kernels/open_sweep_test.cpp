// Every kind of kernel, reshaped in one context.

#include <numeric>

#include "codegen/plan/plan.h"
#include "library/build.h"
#include "support/subprocess.h"
#include "support/text.h"
#include "testing/kernel_sweep.h"
#include "testing/open_graphs.h"
#include "testing/random_graph.h"

namespace quantc::testing {
namespace {

TEST(OpenSweep, KeepsEveryAxisOpenAndReachesTheKernelsWithTables) {
  const Graph graph = wide_open_model().realized();
  EXPECT_EQ(graph.open.axes.size(), 5);
  const target::Target& target = target::find_target("x86-avx2");
  const codegen::Schedule schedule = codegen::plan(graph, *codegen::backend_for(target));
  EXPECT_GT(schedule.batch_steps, 0);
  EXPECT_GT(schedule.shape_steps, schedule.batch_steps);
  const std::string source = layers_source(graph, target);
  for (const char* kernel : {"<conv<", "Winograd<4>", "<depthwise<", "<sliding_depthwise<",
                             "<attention<", "Gate<Isa, ", "<resize_nearest<", "<int_max_pool<"})
    EXPECT_THAT(source, HasSubstr(kernel));
}

TEST(OpenSweep, EqualsTheReference) {
  expect_native_equals_reference(wide_open_model().realized(), target::find_target("host"));
}

TEST(OpenSweep, EqualsTheReferenceOnTheGpuEmulator) {
  expect_native_equals_reference(wide_open_model().realized(), emulated_cuda(87));
}

using OpenSweeps = ::testing::TestWithParam<std::string>;
TEST_P(OpenSweeps, EqualsTheReference) {
  const target::Target target = target_named(GetParam());
  if (!can_check(target)) GTEST_SKIP() << "this processor cannot run it; its emulator stands in";
  expect_native_equals_reference(wide_open_model().realized(), target);
}
INSTANTIATE_TEST_SUITE_P(Slow, OpenSweeps, ::testing::ValuesIn(swept_targets()), as_test_name);

/// The linker could give the rest of a program any weak function that is not ours alone.
TEST(SlowOpenSweep, NoKernelDefinesAFunctionOfTheStandardLibrary) {
  const library::LibrarySettings settings{target::find_target("host"),
                                          library::Toolchain::find("")};
  for (const Graph& graph : {wide_open_model().realized(), kernel_sweep(1, 50), float_sweep()}) {
    const library::LibrarySources sources(graph, settings);
    const TemporaryDirectory folder;
    write_file(folder.path() / "lib.a",
               library::LibraryBuilder(sources, settings).static_library());
    const ProcessResult symbols =
        run_process({"nm", "-A", "--defined-only", "lib.a"}, folder.path());
    ASSERT_THAT(symbols.output, HasSubstr(":layers-"));
    for (const std::string& line : split(symbols.output, '\n')) {
      if (line.find(":layers-") == std::string::npos || line.find(" W ") == std::string::npos)
        continue;
      EXPECT_THAT(line, HasSubstr("quantc_model_"));
    }
  }
}

using SanitizedOpenSweep = ::testing::TestWithParam<std::string>;

TEST_P(SanitizedOpenSweep, IsClean) {
  const target::Target target = GetParam() == "cuda" ? emulated_cuda(90) : target_named(GetParam());
  Net net;
  Values outputs = add_wide_layers(net);
  for (uint32_t i = 0; i < 8; ++i) {
    Blocks blocks(8);
    std::iota(blocks.begin(), blocks.end(), 100 * i + GetParam().size());
    std::ranges::copy(add_random_network(net, blocks, true), std::back_inserter(outputs));
  }
  const Graph graph = OpenModel::from(net.finish(outputs)).realized();
  const library::LibrarySources sources(graph, {.target = target, .toolchain = {}});
  const TemporaryDirectory folder;
  library::SourceFiles files = sources.files();
  files.merge(sources.runner_files(sweep_checks(graph)));
  for (const auto& [name, contents] : files) write_file(folder.path() / name, contents);

  // One command, since the runner's own link is static, which ASan cannot be.
  std::vector<std::string> arguments = sources.units().back().flags;
  for (const library::Unit& unit : sources.units()) arguments.push_back(unit.source());
  arguments.insert(arguments.end(), {"runner.cpp", "-fexceptions", "-frtti", "-iquote.", "-O1",
                                     "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
                                     "-pthread", "-o", "runner"});
  library::Toolchain::find("").run(arguments, folder.path());
  const ProcessResult result = run_process({folder.path() / "runner", "--runs", "0"});
  EXPECT_EQ(result.status, 0) << result.output << result.errors;
  EXPECT_THAT(result.output, HasSubstr("passed on 8 inputs"));
}
INSTANTIATE_TEST_SUITE_P(Slow, SanitizedOpenSweep,
                         ::testing::Values("host", "x86-amx-emulated", "cuda"), as_test_name);

}  // namespace
}  // namespace quantc::testing
