#pragma once

#include "kernels/cuda/layer_params.h"
#include "kernels/cuda/output.h"

namespace QUANTC_KERNELS::cuda {

/// Turns the sums of one run of filters into the layer's output, as docs/arithmetic.md says. What
/// the layer has or lacks is asked at run time, so that layers share their code.
template <class Out>
class Epilogue {
 public:
  /// `filter` counts within the group, and must be one of it.
  QUANTC_GPU Epilogue(const LayerParams& p, const Buffers& buffers, int group, int filter)
      : params_(p.epilogue),
        buffers_(buffers),
        term_(group * p.padded_filters + filter),
        channel_(group * p.group_filters + filter),
        valid_(p.group_filters - filter),
        bias_(terms<uint32_t>(kBias)),
        multipliers_(terms<float>(kMultipliers)) {
    QUANTC_UNROLL for (float& top : tops_.at) top = Out::shared_top(params_.output);
    if (has(kChannelTops)) tops_ = terms<float>(kChannelTops);
  }

  QUANTC_GPU void finish(const Run<uint32_t>& sums, ptrdiff_t pixel) const {
    Run<float> values;
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) values.at[i] =
        static_cast<float>(static_cast<int32_t>(sums.at[i] + bias_.at[i])) * multipliers_.at[i];
    if (has(kFloatBias)) {
      const Run<float> addends = terms<float>(kFloatBias);
      QUANTC_UNROLL for (int i = 0; i < kRun; ++i) values.at[i] += addends.at[i];
    }
    if (has(kResidual)) {
      const Codes codes = Codes::load(buffers_.input<uint8_t>(kResidual) +
                                      pixel * params_.residual_step + channel_);
      QUANTC_UNROLL for (int i = 0; i < kRun; ++i) values.at[i] +=
          static_cast<float>(codes[i] - params_.residual_zero_point) * params_.residual_multiplier;
    }
    Run<typename Out::Result> results;
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) results.at[i] =
        Out::result(params_.output, values.at[i], tops_.at[i]);
    Out::store(results,
               buffers_.output<typename Out::Stored>() + pixel * params_.output_step + channel_,
               valid_);
  }

 private:
  QUANTC_GPU bool has(LayerInput input) const { return buffers_.inputs[input] != nullptr; }

  template <class T>
  QUANTC_GPU Run<T> terms(LayerInput input) const {
    return load_aligned<Run<T>>(buffers_.input<T>(input) + term_);
  }

  const EpilogueParams& params_;
  const Buffers& buffers_;
  int term_;
  int channel_;
  int valid_;
  Run<uint32_t> bias_;
  Run<float> multipliers_;
  Run<float> tops_;
};

}  // namespace QUANTC_KERNELS::cuda
