#pragma once

#include "kernels/cuda/walk.h"
#include "kernels/integer/convert.h"

namespace QUANTC_KERNELS::cuda {

template <class T>
struct Convert {
  static QUANTC_GPU void run(const ConvertParams& p, const Buffers& buffers, const WalkRun& run) {
    const T* from = buffers.input<T>(0) + run.at[1];
    T* to = buffers.output<T>() + run.at[0];
    const int to_stride = p.walk.column_strides[0];
    const int from_stride = p.walk.column_strides[1];
    if (to_stride == 1 && from_stride == 1 && p.flip == 0)
      return store_run(to, load_run(from, run.valid), run.valid);
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) {
      if (i < run.valid) to[i * to_stride] = from[i * from_stride] ^ static_cast<T>(p.flip);
    }
  }
};

template <class T>
void convert(const ConvertParams& p, const Launch& launch) {
  start_walk<Convert<T>>(p, launch);
}

struct SplitBytes {
  static QUANTC_GPU void run(const Walk& walk, const Buffers& buffers, const WalkRun& run) {
    const uint16_t* from = buffers.input<uint16_t>(0) + run.at[1];
    Run<uint32_t> values;
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) values.at[i] =
        i < run.valid ? from[i * walk.column_strides[1]] : 0;
    ByteRun::pack(values).store(buffers.output<uint8_t>(0) + run.at[0], run.valid);
    QUANTC_UNROLL for (uint32_t& value : values.at) value >>= 8;
    ByteRun::pack(values).store(buffers.output<uint8_t>(1) + run.at[0], run.valid);
  }
};

inline void split_bytes(const Walk& walk, const Launch& launch) {
  start_walk<SplitBytes>(walk, launch);
}

template <class Stored, bool HasTerms>
struct QuantizeFloats {
  static QUANTC_GPU void run(const QuantizeFloatsParams& p, const Buffers& buffers,
                             const WalkRun& run) {
    const Run<float> values = load_run(buffers.input<float>(0) + run.at[1], run.valid);
    const auto steps = [&](int i) {
      const int term = run.at[2] + lesser(i, run.valid - 1) * p.walk.column_strides[2];
      float value = values.at[i];
      if constexpr (HasTerms)
        value = value * buffers.input<float>(2)[term] + buffers.input<float>(3)[term];
      return or_zero(value / buffers.input<float>(1)[term]);
    };
    Stored* to = buffers.output<Stored>() + run.at[0];
    const int stride = p.walk.column_strides[0];
    if (stride == 1) return Plain<Stored>::write(p.output, to, run.valid, steps);
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) {
      if (i < run.valid) to[i * stride] = Plain<Stored>::stored(p.output, steps(i));
    }
  }
};

template <class Stored, bool HasTerms>
void quantize_floats(const QuantizeFloatsParams& p, const Launch& launch) {
  start_walk<QuantizeFloats<Stored, HasTerms>>(p, launch);
}

}  // namespace QUANTC_KERNELS::cuda
