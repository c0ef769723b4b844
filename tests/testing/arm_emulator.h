#pragma once

#include "support/subprocess.h"
#include "testing/environment.h"

namespace quantc::testing {

/// A core of qemu's, and the most capable target that it runs.
struct ArmCore {
  std::string name;
  std::string target;
};
inline const std::vector<ArmCore> kArmCores{
    {"cortex-a72", "arm-neon"}, {"cortex-a76", "arm-dotprod"}, {"max", "arm-i8mm"}};

inline constexpr const char* kNoArmEmulator = "it needs qemu-user and g++-aarch64-linux-gnu";
inline bool has_arm_emulator() {
  return find_program("qemu-aarch64") && find_program("aarch64-linux-gnu-g++");
}

/// -L is where Debian keeps the cross compiler's shared libraries.
inline ProcessResult run_on_arm(const std::string& core, std::vector<std::string> command) {
  command.insert(command.begin(), {"qemu-aarch64", "-cpu", core, "-L", "/usr/aarch64-linux-gnu"});
  return run_process(command);
}

}  // namespace quantc::testing
