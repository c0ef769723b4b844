#pragma once

#include "library/sources.h"
#include "testing/qdq_net.h"

namespace quantc::testing {

/// One realized graph that holds many unconnected cases of every kernel family, so that a single
/// compilation checks them all: fixed cases at the extremes, and `random_cases` seeded ones with
/// sizes below, at and above each tile's. A GPU's has no float layers, as those differ there.
Graph kernel_sweep(uint64_t seed, int random_cases, bool for_gpu = false);
/// The same with 16 bits for most activations.
Graph wide_sweep(uint64_t seed, int random_cases);
/// The float operators, which a GPU computes only to a tolerance.
Graph float_sweep();
/// Rankings, suppression, gathers, scatters and reductions, with ties and with indices that repeat.
Graph index_sweep();
/// For the float sweep's runner. Sums in another order are off by about 1e-6, and TF32's operands
/// by 3e-4.
inline constexpr double kFloatSweepTolerance = 3e-5;

/// Random inputs, and inputs at each end of their range. With open axes, random inputs whose shapes
/// grow and shrink.
std::vector<library::Check> sweep_checks(const Graph& graph);

/// Compiles `graph`, and checks it against the reference engine bit for bit, on 1 and 2 threads,
/// for the inputs of sweep_checks().
void expect_native_equals_reference(const Graph& graph, const target::Target& target,
                                    const std::string& cxx = "",
                                    const codegen::Choices& choices = {});

/// Deals out a GPU's tiles and splits among the layers, also those that no estimate would choose.
/// Each `round` starts with another.
codegen::Choices dealt_gpu_kernels(const Graph& graph, const target::Target& target, size_t round);

target::Target emulated_cuda(int architecture);

/// Whether that can run here, natively or emulated.
bool can_check(const target::Target& target);

/// "x86-avx2", or "x86-avx2-emulator".
target::Target target_named(const std::string& name);
/// Every target and every emulator.
std::vector<std::string> swept_targets();

/// The source of a library's layers.
std::string layers_source(const Graph& graph, const target::Target& target,
                          const codegen::Choices& choices = {});
std::string as_test_name(const ::testing::TestParamInfo<std::string>& info);

}  // namespace quantc::testing
