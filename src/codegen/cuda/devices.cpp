#include "codegen/cuda/devices.h"

#include <dlfcn.h>

#include <array>

#include "support/error.h"

namespace quantc {
namespace {

/// Returns the driver's status, or -1 if there is no such function.
template <class... Arguments>
int call_driver(const char* function, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  void* address = driver != nullptr ? dlsym(driver, function) : nullptr;
  return address != nullptr ? reinterpret_cast<int (*)(Arguments...)>(address)(arguments...) : -1;
}

}  // namespace

bool has_gpu() {
  int count = 0;
  return call_driver("cuInit", 0U) == 0 && call_driver("cuDeviceGetCount", &count) == 0 &&
         count > 0;
}

GpuFacts gpu_facts(int device) {
  constexpr int kMajorAttribute = 75;
  constexpr int kMinorAttribute = 76;
  if (call_driver("cuInit", 0U) < 0)
    fail_system("there is no NVIDIA driver here, so --target cuda can be compiled but not run");
  if (!has_gpu())
    fail_system("the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  int handle = 0;
  if (call_driver("cuDeviceGet", &handle, device) != 0)
    fail_system("there is no GPU {}; `nvidia-smi -L` lists those that --device can name", device);
  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  if (call_driver("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), handle) != 0 ||
      call_driver("cuDeviceGetAttribute", &major, kMajorAttribute, handle) != 0 ||
      call_driver("cuDeviceGetAttribute", &minor, kMinorAttribute, handle) != 0)
    fail_system("the NVIDIA driver cannot describe GPU {}; check nvidia-smi", device);
  return {name.data(), 10 * major + minor};
}

}  // namespace quantc
