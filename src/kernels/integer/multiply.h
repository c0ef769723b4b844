#pragma once

#include <type_traits>
#include <utility>

#include "kernels/common/vector.h"

namespace QUANTC_KERNELS {

/// Walks through the next block's weights while this block's are in use. Late layers' weights
/// come from main memory, and would otherwise stall the first tile of every block.
template <class Isa>
class Prefetcher {
 public:
  /// The multiply loop calls advance() once for this many steps.
  static constexpr int kSteps = 2;

  /// Spreads one block, of `step_bytes` a step, over `tiles` passes through the block before it.
  Prefetcher(const void* next_block, int step_bytes, int tiles)
      : next_(static_cast<const char*>(next_block)),
        stride_(ceil_div(kSteps * step_bytes, tiles * kLines)) {}

  QUANTC_INLINE void advance() {
    QUANTC_UNROLL for (int line = 0; line < kLines; ++line, next_ += stride_)
        __builtin_prefetch(next_, 0, 2);
  }

 private:
  /// Enough that three tiles reach every line of the widest block.
  static constexpr int kLines = ceil_div<int>(
      kSteps * Isa::kTile.vectors * Isa::kTile.row_multiple() * sizeof(typename Isa::Int),
      3 * kCacheLine);

  const char* next_;
  ptrdiff_t stride_;
};

/// 8-bit weights go through load_weights(); 16-bit ones are ready as they are.
template <class Isa, class Weight>
QUANTC_INLINE auto weights_at(const Weight* from) {
  if constexpr (std::is_same_v<Weight, int8_t>) {
    return Isa::load_weights(from);
  } else {
    return load<typename Isa::Int>(from);
  }
}

/// Keeps a step's weights in registers, and goes through the rows.
template <class Isa, int Rows, int Vectors, class Weight>
QUANTC_INLINE void multiply_step(typename Isa::Int (&sums)[Rows][Vectors],
                                 const typename Isa::Operand* const (&rows)[Rows], ptrdiff_t first,
                                 const Weight* weights) {
  constexpr int kDepth = Isa::kTile.depth;
  constexpr int kColumns = Vectors * Isa::kTile.step_multiple();
  decltype(weights_at<Isa>(weights)) columns[kColumns];
  QUANTC_UNROLL for (int v = 0; v < kColumns; ++v) columns[v] =
      weights_at<Isa>(weights + v * Isa::kLanes * kDepth);
  QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
    const auto operands = Isa::spread(rows[r] + first);
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
      if constexpr (Isa::kTile.step_multiple() == 2) {
        sums[r][v] = Isa::dot_twice(sums[r][v], operands, columns[v],
                                    Isa::spread(rows[r] + first + kDepth), columns[Vectors + v]);
      } else {
        sums[r][v] = Isa::dot(sums[r][v], operands, columns[v]);
      }
    }
  }
}

/// Keeps a step's pairs of rows in registers, and goes through the pairs of columns.
template <class Isa, int Rows, int Vectors>
QUANTC_INLINE void multiply_squares(typename Isa::Int (&sums)[Rows][Vectors],
                                    const uint8_t* const (&rows)[Rows], ptrdiff_t first,
                                    const int8_t* weights) {
  using Int = typename Isa::Int;
  Int operands[Rows / 2];
  QUANTC_UNROLL for (int r = 0; r < Rows; r += 2) operands[r / 2] =
      Isa::join_rows(rows[r] + first, rows[r + 1] + first);
  QUANTC_UNROLL for (int pair = 0; pair < 2 * Vectors; ++pair) {
    const auto columns = load<Int>(weights + pair * sizeof(Int));
    QUANTC_UNROLL for (int r = 0; r < Rows; r += 2) {
      Int& square = sums[r + pair % 2][pair / 2];
      square = Isa::dot_square(square, operands[r / 2], columns);
    }
  }
}

/// Where a vector of sums is a square of two rows by two columns, turns rows into those, or back.
template <class Isa, int Rows, int Vectors>
QUANTC_INLINE void regroup_sums([[maybe_unused]] typename Isa::Int (&sums)[Rows][Vectors]) {
  if constexpr (Isa::kTile.row_multiple() == 2) {
    QUANTC_UNROLL for (int r = 0; r < Rows; r += 2) {
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v)
          Isa::exchange_halves(sums[r][v], sums[r + 1][v]);
    }
  }
}

/// The inner loop of every dense kernel. Each step takes `depth` operands of each row against one
/// vector of weights per column of sums:
///
///     weights:  [step][vector][lane][depth]
///     sums[r][v][lane] += rows[r][step * depth + i] * weights[step][v][lane][i]
///
/// The sums are as regroup_sums() leaves them. Returns the end of the weights.
template <class Isa, int Rows, int Vectors, class Weight>
QUANTC_INLINE const Weight* multiply_tile(typename Isa::Int (&sums)[Rows][Vectors],
                                          const typename Isa::Operand* const (&rows)[Rows],
                                          ptrdiff_t offset, const Weight* weights, int steps,
                                          Prefetcher<Isa>& prefetcher) {
  constexpr int kDepth = Isa::kTile.depth;
  const auto step = [&](ptrdiff_t first) __attribute__((always_inline)) {
    if constexpr (Isa::kTile.row_multiple() == 2) {
      multiply_squares<Isa>(sums, rows, first, weights);
    } else {
      multiply_step<Isa>(sums, rows, first, weights);
    }
    weights += Isa::kTile.step_multiple() * Vectors * Isa::kLanes * kDepth;
  };
  static_assert(Prefetcher<Isa>::kSteps == 2);
  constexpr bool kSingly = Isa::kTile.step_multiple() == 1;
  const ptrdiff_t end = offset + ptrdiff_t{steps} * kDepth;
  if (kSingly && steps % 2 != 0) step(std::exchange(offset, offset + kDepth));
  for (; offset != end; offset += 2 * kDepth) {
    prefetcher.advance();
    step(offset);
    if constexpr (kSingly) step(offset + kDepth);
  }
  return weights;
}

/// Cuts `count` rows into tiles of MostRows or one fewer, since a low last tile would waste the
/// multipliers. Where too few rows allow that, the rest go singly. Calls `body(height as a type,
/// rows)` for each height that occurs; `rows` is a whole number of such tiles.
template <int MostRows, class Body>
QUANTC_INLINE void for_each_tile_height(int count, Body body) {
  const int tiles = ceil_div(count, MostRows);
  const int lower = tiles * MostRows - count;
  const bool fits = lower <= tiles;
  const int tall_end = (fits ? tiles - lower : count / MostRows) * MostRows;
  if (tall_end > 0) body(std::integral_constant<int, MostRows>(), Range{0, tall_end});
  if (tall_end == count) return;
  if (fits) {
    body(std::integral_constant<int, MostRows - 1>(), Range{tall_end, count});
  } else {
    body(std::integral_constant<int, 1>(), Range{tall_end, count});
  }
}

}  // namespace QUANTC_KERNELS
