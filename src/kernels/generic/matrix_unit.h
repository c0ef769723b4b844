#pragma once

#include <algorithm>

#include "kernels/common/vector.h"

namespace QUANTC_KERNELS {

/// The sums of one matrix register are a square of this many pixels by as many channels. One
/// multiply takes up to this many steps of four operands.
inline constexpr int kMatrixSide = 16;

/// A matrix unit in plain C++, and its definition; an instruction layer that has one specializes
/// this. It keeps the sums of one or two strips of pixels by two vectors of channels. A thread may
/// have one at a time.
template <class Isa>
class MatrixUnit {
 public:
  using Int = typename Isa::Int;

  /// Each multiply() will take `steps` steps.
  explicit MatrixUnit(int steps) : steps_(steps) {}

  template <int Strips>
  void clear() {
    for (auto& row : sums_) std::fill_n(row, 2, Int{});
  }

  /// Pixel r of strip s has its operands at `strips[s] + r * pitch`. Weights are as
  /// multiply_tile() reads them, with Vectors in a step, of which this takes the first two. If it
  /// Streams them, they do not displace the operands from the first cache.
  template <int Strips, int Vectors, bool Streams>
  void multiply(const uint8_t* const (&strips)[2], ptrdiff_t offset, ptrdiff_t pitch,
                const int8_t* weights) {
    for (int row = 0; row < Strips * kMatrixSide; ++row) {
      const uint8_t* operands = strips[row / kMatrixSide] + offset + row % kMatrixSide * pitch;
      for (ptrdiff_t step = 0; step < steps_; ++step) {
        for (int v = 0; v < 2; ++v) {
          sums_[row][v] = Isa::dot(sums_[row][v], Isa::spread(operands + 4 * step),
                                   load<Int>(weights + (step * Vectors + v) * sizeof(Int)));
        }
      }
    }
  }

  /// Into rows that are Vectors apart.
  template <int Strips, int Vectors>
  void store(Int* to) const {
    for (int row = 0; row < Strips * kMatrixSide; ++row, to += Vectors)
      std::copy_n(sums_[row], 2, to);
  }

 private:
  int steps_;
  Int sums_[2 * kMatrixSide][2] = {};
};

}  // namespace QUANTC_KERNELS
