#pragma once

#include <type_traits>
#include <utility>

#include "kernels/common/vector.h"

namespace QUANTC_KERNELS {

/// Walks through the next block's weights while this block's are in use. Late layers' weights
/// come from main memory, and would otherwise stall the first tile of every block.
class Prefetcher {
 public:
  /// The multiply loop calls advance() once for this many steps.
  static constexpr int kSteps = 2;

  /// Spreads one block, of `step_bytes` a step, over `tiles` passes through the block before it.
  Prefetcher(const void* next_block, int step_bytes, int tiles)
      : next_(static_cast<const char*>(next_block)),
        stride_(ceil_div(kSteps * step_bytes, tiles)) {}

  QUANTC_INLINE void advance() {
    __builtin_prefetch(next_, 0, 2);
    next_ += stride_;
  }

 private:
  const char* next_;
  ptrdiff_t stride_;
};

/// The inner loop of every dense kernel. Each step takes `depth` operands of each row against one
/// vector of weights per column of sums:
///
///     weights:  [step][vector][lane][depth]
///     sums[r][v][lane] += rows[r][step * depth + i] * weights[step][v][lane][i]
///
/// 8-bit weights go through load_weights(); 16-bit ones are ready as they are. Returns the end of
/// the weights.
template <class Isa, int Rows, int Vectors, class Weight>
QUANTC_INLINE const Weight* multiply_tile(typename Isa::Int (&sums)[Rows][Vectors],
                                          const typename Isa::Operand* const (&rows)[Rows],
                                          ptrdiff_t offset, const Weight* weights, int steps,
                                          Prefetcher& prefetcher) {
  using Int = typename Isa::Int;
  constexpr int kDepth = Isa::kTile.depth;
  const auto step = [&](ptrdiff_t first) __attribute__((always_inline)) {
    Int columns[Vectors];
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v, weights += Isa::kLanes * kDepth) {
      if constexpr (std::is_same_v<Weight, int8_t>) {
        columns[v] = Isa::load_weights(weights);
      } else {
        columns[v] = load<Int>(weights);
      }
    }
    QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
      const Int operands = splat<Int>(load<int32_t>(rows[r] + first));
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] =
          Isa::dot(sums[r][v], operands, columns[v]);
    }
  };
  static_assert(Prefetcher::kSteps == 2);
  const ptrdiff_t end = offset + ptrdiff_t{steps} * kDepth;
  if (steps % 2 != 0) step(std::exchange(offset, offset + kDepth));
  for (; offset != end; offset += 2 * kDepth) {
    prefetcher.advance();
    step(offset);
    step(offset + kDepth);
  }
  return weights;
}

/// Cuts `count` rows into tiles of nearly equal height, none over MostRows, since a last tile of
/// one or two rows would waste the multipliers. Calls `body(height as a type, first row)`.
template <int MostRows, class Body>
QUANTC_INLINE void for_each_tile(int count, Body body) {
  const int tiles = ceil_div(count, MostRows);
  const int height = count / tiles;
  const int taller = count % tiles;
  for (int tile = 0, first = 0; tile < tiles; ++tile) {
    const int rows = height + (tile < taller ? 1 : 0);
    const auto dispatch = [&]<int... Index>(std::integer_sequence<int, Index...>) {
      ((rows == MostRows - Index &&
        (body(std::integral_constant<int, MostRows - Index>(), first), true)) ||
       ...);
    };
    dispatch(std::make_integer_sequence<int, MostRows>());
    first += rows;
  }
}

}  // namespace QUANTC_KERNELS
