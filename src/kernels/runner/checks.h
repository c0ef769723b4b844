#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "kernels/common/vector.h"

namespace QUANTC_KERNELS::runner {

using Shape = std::vector<int64_t>;

struct Port {
  const char* name;  ///< As a JSON string.
  size_t element_bytes;
  bool is_float;
  bool is_ranked = false;  ///< A slight change of scores may give its rows another order.

  size_t bytes(const Shape& shape) const {
    return std::accumulate(shape.begin(), shape.end(), element_bytes, std::multiplies());
  }
};

/// Inputs of the model with the reference engine's outputs.
struct Checks {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  bool exact;
  double tolerance;  ///< The error that an output may have.
  /// For each check, the shapes of its inputs and then its outputs.
  std::vector<std::vector<Shape>> shapes;
  const std::byte* tensors;  ///< Each check's inputs and then outputs, with no gaps.
};

/// One output against the reference's, over all checks.
class Difference {
 public:
  explicit Difference(const Port& port) : port_(port) {}

  /// If their sizes differ, the shorter counts as padded with zeros.
  void add(std::span<const std::byte> actual, std::span<const std::byte> expected, bool is_exact) {
    const size_t count = std::max(actual.size(), expected.size()) / port_.element_bytes;
    const auto elements_of = [&](std::span<const std::byte> bytes) {
      std::vector<uint64_t> elements(count);
      for (size_t i = 0; i < bytes.size() / port_.element_bytes; ++i)
        std::memcpy(&elements[i], &bytes[i * port_.element_bytes], port_.element_bytes);
      if (port_.is_ranked && !is_exact) std::ranges::sort(elements);
      return elements;
    };
    const std::vector<uint64_t> got = elements_of(actual);
    const std::vector<uint64_t> wanted = elements_of(expected);
    values_ += count;
    for (size_t i = 0; i < count; ++i) {
      const bool differs = got[i] != wanted[i] ||
                           i * port_.element_bytes >= std::min(actual.size(), expected.size());
      different_ += differs ? 1 : 0;
      if (port_.is_float) add_float(load<float>(&got[i]), load<float>(&wanted[i]), differs);
    }
  }

  const Port& port() const { return port_; }
  size_t values() const { return values_; }
  size_t different() const { return different_; }

  /// From 0 to 1: of floats, the norm of the difference over the reference's; otherwise the share
  /// of values that differ.
  double error() const {
    if (different_ == 0) return 0;
    if (!port_.is_float) return static_cast<double>(different_) / static_cast<double>(values_);
    if (noise_ == 0) return 0;
    return noise_ < signal_ ? std::sqrt(noise_ / signal_) : 1;
  }

  bool passes(const Checks& checks) const {
    return checks.exact ? different_ == 0 : error() <= checks.tolerance;
  }

 private:
  void add_float(double actual, double expected, bool differs) {
    if (std::isfinite(expected)) signal_ += expected * expected;
    if (differs && !(std::isnan(actual) && std::isnan(expected)))
      noise_ += (actual - expected) * (actual - expected);
  }

  Port port_;
  size_t values_ = 0;
  size_t different_ = 0;
  double signal_ = 0;
  double noise_ = 0;
};

}  // namespace QUANTC_KERNELS::runner
