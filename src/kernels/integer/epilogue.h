#pragma once

#include <algorithm>

#include "kernels/common/task.h"
#include "kernels/integer/output.h"

namespace QUANTC_KERNELS {

/// The inputs of every integer layer, in order. The per-channel terms are padded to whole blocks.
enum LayerInput {
  kData,
  kWeights,
  kBias,
  kMultipliers,
  kFloatBias,
  kOutputTerms,
  kResidual,
  kPadding,  ///< A pixel of the input's zero point.
  kPrologueFactors,
  kPrologueAddends,
  kFirstTable,
  /// 16-bit data takes two calls. That on its upper bytes lacks this input, and gives it: an int32
  /// for each output, with no gaps.
  kUpperSums = kPrologueAddends,
};

struct EpilogueParams {
  int channels;       ///< Of the output.
  int output_stride;  ///< From one pixel to the next.
  int residual_stride;
  int residual_zero_point;
  float residual_multiplier;
  OutputParams output;
};

/// A block of output channels.
struct ChannelBlock {
  int term;     ///< Where its bias and multipliers start.
  int channel;  ///< Where it starts in an output pixel.
  int valid;    ///< How many of its channels exist.
};

/// Turns a layer's sums into its output, as docs/arithmetic.md says. `Residual` is void if there is
/// none.
template <class Out, class Residual, bool HasOutputTerms, bool HasFloatBias, bool IsWide = false>
class Epilogue {
 public:
  using Isa = typename Out::Isa;
  using Int = typename Isa::Int;
  using Float = typename Isa::Float;
  static constexpr bool kHasResidual = !std::is_void_v<Residual>;

  Epilogue(const EpilogueParams& params, const Task& task)
      : params_(params),
        bias_(task.input<int32_t>(kBias)),
        multipliers_(task.input<float>(kMultipliers)),
        float_bias_(task.input<float>(kFloatBias)),
        output_terms_(task.input<float>(kOutputTerms)),
        residual_(task.input<Residual>(kResidual)),
        upper_sums_(task.input<int32_t>(kUpperSums)),
        output_(task.output<typename Out::Stored>()) {}

  /// It also cancels the input's zero point, so kernels multiply the quantized values as they are.
  QUANTC_INLINE Int bias(const ChannelBlock& block, int vector) const {
    return load<Int>(bias_ + block.term + vector * Isa::kLanes);
  }

  /// A block's terms are needed at once, and may lie in main memory.
  QUANTC_INLINE void prefetch_terms(int first, int count) const {
    for (int term = first; term < first + count; term += kCacheLine / sizeof(float)) {
      __builtin_prefetch(bias_ + term);
      __builtin_prefetch(multipliers_ + term);
      if constexpr (HasOutputTerms) __builtin_prefetch(output_terms_ + term);
    }
  }

  /// A block is a line or less of each pixel, which the processor does not see coming.
  template <int Rows, int Vectors>
  QUANTC_INLINE void prefetch_pixels(const ChannelBlock& block, ptrdiff_t first) const {
    if (IsWide && upper_sums_ == nullptr) return;
    constexpr int kPerLine = kCacheLine / sizeof *output_;
    QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
      if constexpr (kHasResidual)
        __builtin_prefetch(residual_ + (first + r) * params_.residual_stride + block.channel);
      QUANTC_UNROLL for (int lane = 0; lane < Vectors * Isa::kLanes; lane += kPerLine)
          __builtin_prefetch(output_ + (first + r) * params_.output_stride + block.channel + lane,
                             1);
    }
  }

  /// `sums` include the bias, and are those of the pixels from `first` on, `step` apart. Only
  /// `count` exist.
  template <int Rows, int Vectors>
  QUANTC_INLINE void finish(const Int (&sums)[Rows][Vectors], const ChannelBlock& block,
                            ptrdiff_t first, ptrdiff_t count = Rows, ptrdiff_t step = 1) const {
    if (IsWide && upper_sums_ == nullptr) return keep(sums, block, first, count, step);
    finish_from<0>(sums, block, first, count, step);
  }

 private:
  /// A logistic activation needs many vectors in flight, and any row should fill a vector of bytes.
  static constexpr int kVectorsAtOnce = is_logistic(Out::kFunction) && Isa::kLanes != 8 ? 8 : 4;

  template <int First, int Rows, int Vectors>
  QUANTC_INLINE void finish_from(const Int (&sums)[Rows][Vectors], const ChannelBlock& block,
                                 ptrdiff_t first, ptrdiff_t count, ptrdiff_t step) const {
    constexpr int kRows = std::min(Rows - First, kVectorsAtOnce / Vectors);
    Float values[kRows * Vectors];
    QUANTC_UNROLL for (int r = 0; r < kRows; ++r)
        scale(sums[First + r], block, r < count ? first + r * step : first, values + r * Vectors);
    Out::template write_rows<HasOutputTerms, kRows, Vectors>(
        params_.output, values, output_ + first * params_.output_stride + block.channel,
        step * params_.output_stride, count, block.valid,
        HasOutputTerms ? output_terms_ + block.term : nullptr);
    if constexpr (First + kRows < Rows) {
      if (count > kRows)
        finish_from<First + kRows>(sums, block, first + kRows * step, count - kRows, step);
    }
  }

  template <int Rows, int Vectors>
  QUANTC_INLINE void keep(const Int (&sums)[Rows][Vectors], const ChannelBlock& block,
                          ptrdiff_t first, ptrdiff_t count, ptrdiff_t step) const {
    QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
      int32_t* to = reinterpret_cast<int32_t*>(output_) + (first + r * step) * params_.channels +
                    block.channel;
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
        const int valid = std::min(block.valid - v * Isa::kLanes, Isa::kLanes);
        if (r < count && valid > 0) store_first(to + v * Isa::kLanes, sums[r][v], valid * 4);
      }
    }
  }

  template <int Vectors>
  QUANTC_INLINE void scale(const Int (&sums)[Vectors], const ChannelBlock& block, ptrdiff_t pixel,
                           Float* values) const {
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
      const int lane = v * Isa::kLanes;
      if constexpr (IsWide) {
        values[v] = Isa::joined(
            load<Int>(upper_sums_ + pixel * params_.channels + block.channel + lane), sums[v]);
      } else {
        values[v] = Isa::to_float(sums[v]);
      }
      values[v] *= load<Float>(multipliers_ + block.term + lane);
      if constexpr (HasFloatBias) values[v] += load<Float>(float_bias_ + block.term + lane);
      if constexpr (kHasResidual) {
        const Residual* quantized =
            residual_ + pixel * params_.residual_stride + block.channel + lane;
        values[v] += Isa::to_float(load_quantized<Isa>(quantized) - params_.residual_zero_point) *
                     params_.residual_multiplier;
      }
    }
  }

  EpilogueParams params_;
  const int32_t* bias_;
  const float* multipliers_;
  const float* float_bias_;
  const float* output_terms_;
  const Residual* residual_;
  const int32_t* upper_sums_;
  typename Out::Stored* output_;
};

}  // namespace QUANTC_KERNELS
