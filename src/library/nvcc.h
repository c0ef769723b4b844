#pragma once

#include <string>
#include <vector>

namespace quantc::library {

/// The CUDA Toolkit's compiler, set up for some architectures.
class Nvcc {
 public:
  /// The first of $CUDACXX, nvcc on PATH, and nvcc below $CUDA_HOME, $CUDA_PATH or /usr/local/cuda.
  /// `host` is the command of the C++ compiler. An architecture that nvcc lacks is wrong usage.
  Nvcc(const std::vector<int>& architectures, const std::vector<std::string>& host);

  /// It takes the host compiler's arguments too.
  const std::vector<std::string>& command() const { return command_; }
  const std::string& version() const { return version_; }

 private:
  std::vector<std::string> command_;
  std::string version_;
};

}  // namespace quantc::library
