#pragma once

#include <string>

// This machine's processor and GPUs. The driver is loaded only when it is asked, so quantc needs
// none.

namespace quantc::target {

struct GpuFacts {
  std::string name;
  int architecture;  ///< As in 87.
};

std::string processor_name();

bool has_gpu();
/// Fails, saying whether the driver or the device is missing.
GpuFacts gpu_facts(int device);

}  // namespace quantc::target
