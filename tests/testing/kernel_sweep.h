#pragma once

#include "codegen/library_sources.h"
#include "testing/qdq_net.h"

namespace quantc::testing {

/// One realized graph that holds many unconnected cases of every kernel family, so that a single
/// compilation checks them all: fixed cases at the extremes, and `random_cases` seeded ones with
/// sizes below, at and above each tile's. A GPU's has no float layers, as those differ there.
Graph kernel_sweep(uint64_t seed, int random_cases, bool for_gpu = false);
/// The float operators, which a GPU computes only to a tolerance.
Graph float_sweep();
/// For its runner. Sums in another order are off by about 1e-6, and TF32's operands by 3e-4.
inline constexpr double kFloatSweepTolerance = 3e-5;

/// Random inputs, and inputs at each end of their range.
std::vector<Check> sweep_checks(const Graph& graph);

/// Compiles `graph`, and checks it against the reference engine bit for bit, on 1 and 2 threads,
/// for random inputs and for inputs at each end of their range.
void expect_native_equals_reference(const Graph& graph, const Target& target,
                                    const std::string& cxx = "", const Choices& choices = {});

/// Deals out a GPU's tiles and splits among the layers, also those that no estimate would choose.
/// Each `round` starts with another.
Choices dealt_gpu_methods(const Graph& graph, const Target& target, size_t round);

Target cuda_twin_for(int architecture);

/// Whether that can run here, natively or emulated.
bool can_check(const Target& target);

/// "x86-avx2", or "x86-avx2-twin".
Target target_named(const std::string& name);
/// Every target and every twin.
std::vector<std::string> target_names();
std::string as_test_name(const ::testing::TestParamInfo<std::string>& info);

}  // namespace quantc::testing
