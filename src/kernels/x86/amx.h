#pragma once

#include "kernels/generic/matrix_unit.h"
#include "kernels/x86/avx512.h"

namespace QUANTC_KERNELS {

using Amx = Zmm<kAmxTile>;

/// tmm0 to tmm3 are the sums, [strip][vector]; tmm4 and tmm5 the strips' operands; tmm6 and tmm7
/// the weights. Assembly, because g++ 12's intrinsics do not tell it which memory they touch.
template <>
class MatrixUnit<Amx> {
 public:
  using Int = Amx::Int;

  explicit MatrixUnit(int steps) {
    struct alignas(kCacheLine) {
      uint8_t palette = 1;
      uint8_t reserved[15] = {};
      uint16_t row_bytes[16] = {};
      uint8_t rows[16] = {};
    } shapes;
    for (int i = 0; i < 8; ++i) {
      shapes.row_bytes[i] = static_cast<uint16_t>(i / 2 == 2 ? 4 * steps : 4 * kMatrixSide);
      shapes.rows[i] = static_cast<uint8_t>(i / 2 == 3 ? steps : kMatrixSide);
    }
    asm volatile("ldtilecfg %0" : : "m"(shapes));
  }
  MatrixUnit(const MatrixUnit&) = delete;
  MatrixUnit& operator=(const MatrixUnit&) = delete;
  /// The system would otherwise save 8 KB more at each of this thread's switches.
  ~MatrixUnit() { asm volatile("tilerelease"); }

  template <int Strips>
  static QUANTC_INLINE void clear() {
    asm volatile("tilezero %%tmm0\n tilezero %%tmm1" :);
    if constexpr (Strips == 2) asm volatile("tilezero %%tmm2\n tilezero %%tmm3" :);
  }

  template <int Strips, int Vectors, bool Streams>
  static QUANTC_INLINE void multiply(const uint8_t* const (&strips)[2], ptrdiff_t offset,
                                     ptrdiff_t pitch, const int8_t* weights) {
    load<4>(strips[0] + offset, pitch);
    load<6, Streams>(weights, Vectors * sizeof(Int));
    asm volatile("tdpbusd %%tmm6, %%tmm4, %%tmm0" :);
    load<7, Streams>(weights + sizeof(Int), Vectors * sizeof(Int));
    asm volatile("tdpbusd %%tmm7, %%tmm4, %%tmm1" :);
    if constexpr (Strips == 2) {
      load<5>(strips[1] + offset, pitch);
      asm volatile("tdpbusd %%tmm6, %%tmm5, %%tmm2\n tdpbusd %%tmm7, %%tmm5, %%tmm3" :);
    }
  }

  template <int Strips, int Vectors>
  static QUANTC_INLINE void store(Int* to) {
    constexpr ptrdiff_t kStrip = ptrdiff_t{kMatrixSide} * Vectors;
    save<0>(to, Vectors * sizeof(Int));
    save<1>(to + 1, Vectors * sizeof(Int));
    if constexpr (Strips == 2) {
      save<2>(to + kStrip, Vectors * sizeof(Int));
      save<3>(to + kStrip + 1, Vectors * sizeof(Int));
    }
  }

 private:
  template <int Register, bool Streams = false>
  static QUANTC_INLINE void load(const void* from, ptrdiff_t pitch) {
    if constexpr (Streams) {
      asm volatile("tileloaddt1 (%0,%1,1), %%tmm%c2"
                   :
                   : "r"(from), "r"(pitch), "i"(Register)
                   : "memory");
    } else {
      asm volatile("tileloadd (%0,%1,1), %%tmm%c2"
                   :
                   : "r"(from), "r"(pitch), "i"(Register)
                   : "memory");
    }
  }
  template <int Register>
  static QUANTC_INLINE void save(void* to, ptrdiff_t pitch) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,1)"
                 :
                 : "r"(to), "r"(pitch), "i"(Register)
                 : "memory");
  }
};

}  // namespace QUANTC_KERNELS
