#pragma once

#include "codegen/target.h"

namespace quantc {

/// What --cuda-arch takes: "87", "sm_87", "8.7" or several with commas between.
std::vector<int> parse_architectures(const std::string& text);

/// Roughly how many multiprocessors a layer's blocks should fill.
int typical_cores(const GpuChoice& gpu);

/// The same kernels and runtime as plain C++, with the instructions of the first architecture.
Target cuda_twin(const Target& cuda);

/// `target` as it will run on this machine. Unless it names architectures, a GPU's target takes
/// that of its device. Fails with what is missing.
Target fitted_to_this_machine(Target target);

}  // namespace quantc
