#include "target/devices.h"

#include <dlfcn.h>

#include <array>
#include <fstream>
#include <map>

#include "support/error.h"
#include "support/text.h"

namespace quantc::target {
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

std::string processor_name() {
  std::map<std::string, std::string> fields;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const size_t colon = line.find(':');
    if (colon != std::string::npos)
      fields.emplace(trim(line.substr(0, colon)), trim(line.substr(colon + 1)));
  }
  // Virtual machines hide the name, so the numbers are needed too.
  std::vector<std::string> parts;
  if (fields.contains("model name")) parts.push_back(fields["model name"]);
  for (const char* key : {"cpu family", "model", "CPU implementer", "CPU part"}) {
    if (fields.contains(key)) parts.push_back(fmt::format("{} {}", key, fields[key]));
  }
  return parts.empty() ? "unknown" : join(parts, ", ");
}

}  // namespace quantc::target
