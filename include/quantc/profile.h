#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace quantc {

struct LayerTime {
  std::string name;  ///< The node's, in the model.
  std::string kernel;
  std::string shape;  ///< Empty unless it is a convolution or dense layer.
  int64_t macs = 0;   ///< As the model defines the layer; Winograd's method does fewer.
  int tasks = 0;      ///< How many threads it has work for.
  double median_ms = 0;
  int64_t bytes = 0;  ///< Of the activations that it reads and writes.
  int64_t weight_bytes = 0;
  /// The greater of its multiply-adds' time at the peak, and its bytes' at the speed of memory.
  double limit_ms = 0;

  double gmacs_per_second() const {
    return median_ms > 0 ? static_cast<double>(macs) / median_ms / 1e6 : 0;
  }
};

/// Where a native library spends its time.
struct Profile {
  std::string target;  ///< Of a library with several variants, the one that ran.
  /// Of the target's fastest inner loop alone, on as many threads.
  double peak_gmacs_per_second = 0;
  std::vector<LayerTime> layers;
};

}  // namespace quantc
