#pragma once

#include <algorithm>
#include <utility>

#include "kernels/common/vector.h"

namespace QUANTC_KERNELS {

/// One half of each vector, with their elements taking turns.
template <int Half, class V, size_t... Lane>
QUANTC_INLINE V zip(V a, V b, std::index_sequence<Lane...> /*lanes*/) {
  constexpr size_t kCount = sizeof...(Lane);
#ifdef __clang__
  return __builtin_shufflevector(a, b, (Half * kCount / 2 + Lane / 2 + Lane % 2 * kCount)...);
#else
  return __builtin_shuffle(a, b, V{(Half * kCount / 2 + Lane / 2 + Lane % 2 * kCount)...});
#endif
}

/// Afterwards the vectors hold each one's first element, then each one's second, and so on. With
/// as many vectors as lanes, that is a transposition. The elements are integers.
template <class V, int Count>
QUANTC_INLINE void interleave(V (&rows)[Count]) {
  constexpr auto kLanes = std::make_index_sequence<sizeof(V) / sizeof rows[0][0]>();
  QUANTC_UNROLL for (int round = 1; round < Count; round *= 2) {
    V next[Count];
    QUANTC_UNROLL for (int i = 0; i < Count / 2; ++i) {
      next[2 * i] = zip<0>(rows[i], rows[Count / 2 + i], kLanes);
      next[2 * i + 1] = zip<1>(rows[i], rows[Count / 2 + i], kLanes);
    }
    QUANTC_UNROLL for (int i = 0; i < Count; ++i) rows[i] = next[i];
  }
}

/// to[column][row] = from[row][column] ^ flip. T is an unsigned integer.
template <class T>
struct Transposition {
  static constexpr int kSize = sizeof(T);
  /// Narrower elements have no cheap shuffles across a wide vector.
  static constexpr int kSide = kSize == 4 ? QUANTC_FLOAT_LANES : 16 / kSize;
  using Row = Vector<T, kSide>;

  const T* from;
  ptrdiff_t from_stride;
  T* to;
  ptrdiff_t to_stride;
  T flip = 0;

  /// It reads up to a vector past the end of each row.
  void run(int rows, int columns) const {
    constexpr int kRowsInCache = 256;
    if (rows == 2 && to_stride == 2) return weave<2>(columns);
    if (rows == 4 && to_stride == 4) return weave<4>(columns);
    for (int first = 0; first < rows; first += kRowsInCache) {
      const int end = std::min(rows, first + kRowsInCache);
      for (int column = 0; column < columns; column += kSide) {
        for (int row = first; row < end; row += kSide)
          tile(row, column, std::min(kSide, end - row), std::min(kSide, columns - column));
      }
    }
  }

 private:
  template <int Rows>
  QUANTC_INLINE void weave(int columns) const {
    const Transposition own = *this;
    for (int column = 0; column < columns; column += kSide) {
      Row rows[Rows];
      QUANTC_UNROLL for (int i = 0; i < Rows; ++i) rows[i] =
          load<Row>(own.from + i * own.from_stride + column) ^ own.flip;
      interleave(rows);
      QUANTC_UNROLL for (int i = 0; i < Rows; ++i) {
        const int first = column * Rows + i * kSide;
        if (first < columns * Rows)
          store_first(own.to + first, rows[i], (columns * Rows - first) * kSize);
      }
    }
  }

  QUANTC_INLINE void tile(int row, int column, int height, int width) const {
    const Transposition own = *this;
    const T* source = own.from + row * own.from_stride + column;
    T* target = own.to + column * own.to_stride + row;
    Row rows[kSide];
    QUANTC_UNROLL for (int i = 0; i < kSide; ++i) {
      rows[i] = load<Row>(source) ^ own.flip;
      source += i + 1 < height ? own.from_stride : 0;
    }
    interleave(rows);
    QUANTC_UNROLL for (int i = 0; i < kSide; ++i) {
      if (i < width) store_first(target + i * own.to_stride, rows[i], height * kSize);
    }
  }
};

}  // namespace QUANTC_KERNELS
