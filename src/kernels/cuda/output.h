#pragma once

#include "kernels/cuda/runs.h"
#include "kernels/integer/output.h"

namespace QUANTC_KERNELS::cuda {

/// How a kernel's float results are activated, clamped and stored, as uint8_t, uint16_t or float.
template <class TheStored, Activation Function>
struct Output {
  using Stored = TheStored;
  static constexpr bool kActivates = Function != Activation::kNone;
  static constexpr bool kIsFloat = std::is_same_v<Stored, float>;
  static constexpr bool kIsBytes = std::is_same_v<Stored, uint8_t>;
  // What a layer reads; see WideLayer.
  static constexpr bool kHasWideData = false;
  using Residual = uint8_t;
  /// A quantized value is in the low bits.
  using Result = std::conditional_t<kIsFloat, float, uint32_t>;

  /// The inverse scale or, where there is no activation, the upper bound. A channel may have its
  /// own.
  static QUANTC_GPU float shared_term(const OutputParams& p) {
    return kActivates ? p.inverse_scale : p.high;
  }

  static QUANTC_GPU Result result(const OutputParams& p, float value, float term) {
    const float high = kActivates ? p.high : term;
    if constexpr (Function == Activation::kPRelu) {
      value = (value < 0 ? value * term : value) * p.inverse_scale;
    } else if constexpr (kActivates) {
      value = activate<Function>(value, p.alpha, p.beta) * term;
    }
    if constexpr (kIsFloat) {  // not clamped(), since the sign of a zero shows here
      value = p.low > value ? p.low : value;
      return high < value ? high : value;
    } else {
      return same_bits<uint32_t>(clamped(value, p.low, high) + kNoFraction) + p.zero_point;
    }
  }

  /// One instruction can round and clamp two values, if their quantized values start at 0 and take
  /// all 256.
  static constexpr bool kCanSaturate = kArchitecture >= 80 && kIsBytes && !kActivates;
  static QUANTC_GPU bool only_saturates(const OutputParams& p) {
    return p.zero_point == 0 && p.low == 0 && p.high == 255;
  }
  static QUANTC_GPU ByteRun saturated(const Run<float>& values) {
    const auto four = [&](int i) {
      return round_to_bytes(values.at[i], values.at[i + 1],
                            round_to_bytes(values.at[i + 2], values.at[i + 3], 0));
    };
    return {{{four(0), four(4)}}};
  }

  static QUANTC_GPU Stored stored(const OutputParams& p, float value) {
    return static_cast<Stored>(result(p, value, shared_term(p)));
  }

  static QUANTC_GPU void store(const Run<Result>& results, Stored* to, int valid) {
    if constexpr (kIsFloat) {
      store_run(to, results, valid);
    } else {
      QuantizedRun<Stored>::pack(results).store(to, valid);
    }
  }

  /// Stores `compute(i)` for the first `valid` of a run.
  template <class Compute>
  static QUANTC_GPU void write(const OutputParams& p, Stored* to, int valid, Compute compute) {
    Run<Result> results;
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) results.at[i] =
        result(p, compute(i), shared_term(p));
    store(results, to, valid);
  }
};

template <class Stored>
using Plain = Output<Stored, Activation::kNone>;
using PlainBytes = Plain<uint8_t>;

/// The Output of a layer whose data or residual has 16 bits.
template <class Out, bool HasWideData, class TheResidual>
struct WideLayer : Out {
  static constexpr bool kHasWideData = HasWideData;
  using Residual = TheResidual;
};

}  // namespace QUANTC_KERNELS::cuda
