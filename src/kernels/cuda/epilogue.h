#pragma once

#include "kernels/cuda/layer_params.h"
#include "kernels/cuda/output.h"

namespace QUANTC_KERNELS::cuda {

/// Turns the sums of `Runs` adjacent runs of filters, in `Rows` pixels, into the layer's output, as
/// docs/arithmetic.md says. What the layer has or lacks is asked at run time, so that layers share
/// their code.
template <class Out, int Rows, int Runs = 1>
class Epilogue {
 public:
  /// `sum(row, i)` is that of the i-th filter. `filter` counts within the group; it and
  /// `pixel(row)` may lie past the last.
  template <class Pixel, class Sum>
  static QUANTC_GPU void apply(const LayerParams& p, const Buffers& buffers, int group, int filter,
                               Pixel pixel, Sum sum) {
    const int valid = p.group_filters - filter;
    if (valid <= 0) return;
    if constexpr (Out::kHasWideData) {
      if (buffers.inputs[kUpperSums] == nullptr) return keep(p, buffers, group, filter, pixel, sum);
    }
    auto* const first = buffers.output<typename Out::Stored>() + group * p.group_filters + filter;
    const auto output = [&](int row) {
      return first + ptrdiff_t{pixel(row)} * p.epilogue.output_stride;
    };
    const OutputParams& format = p.epilogue.output;
    [[maybe_unused]] ByteRuns<Runs> quantized[Rows];
    QUANTC_UNROLL for (int run = 0; run < Runs; ++run) {
      const Terms terms{buffers, group * p.padded_filters + filter + run * kRun};
      Run<float> values[Rows];
      scale(terms, values, [&](int row, int i, uint32_t bias) {
        const auto whole = static_cast<int32_t>(sum(row, run * kRun + i) + bias);
        return as_float(p, buffers, pixel(row), group * p.group_filters + filter + run * kRun + i,
                        whole);
      });
      if (terms.has(kResidual))
        add_residual(p, buffers, group * p.group_filters + filter + run * kRun, pixel, values);
      if constexpr (Out::kCanSaturate) {
        if (Out::only_saturates(format) && !terms.has(kOutputTerms)) {
          QUANTC_UNROLL for (int row = 0; row < Rows; ++row) quantized[row].at[run] =
              Out::saturated(values[row]);
          continue;
        }
      }
      const Run<float> output_terms = output_terms_of(terms, format);
      QUANTC_UNROLL for (int row = 0; row < Rows; ++row) {
        Run<typename Out::Result> results;
        QUANTC_UNROLL for (int i = 0; i < kRun; ++i) results.at[i] =
            Out::result(format, values[row].at[i], output_terms.at[i]);
        if constexpr (Out::kIsBytes) {
          quantized[row].at[run] = ByteRun::pack(results);
        } else if (pixel(row) < p.patches.pixels) {
          Out::store(results, output(row) + run * kRun, valid - run * kRun);
        }
      }
    }
    if constexpr (Out::kIsBytes) store(p, quantized, pixel, output, valid);
  }

 private:
  /// Those of one run of filters.
  struct Terms {
    const Buffers& buffers;
    int first;

    QUANTC_GPU bool has(LayerInput input) const { return buffers.inputs[input] != nullptr; }

    template <class T>
    QUANTC_GPU Run<T> of(LayerInput input) const {
      return load_aligned<Run<T>>(buffers.input<T>(input) + first);
    }
  };

  static QUANTC_GPU float as_float(const LayerParams& p, const Buffers& buffers, int pixel,
                                   int channel, int32_t sum) {
    if constexpr (Out::kHasWideData) {
      const ptrdiff_t at = lesser(pixel, p.patches.pixels - 1);
      return joined(buffers.input<int32_t>(kUpperSums)[at * p.epilogue.channels + channel], sum);
    } else {
      return static_cast<float>(sum);
    }
  }

  template <class Pixel, class Address>
  static QUANTC_GPU void store(const LayerParams& p, const ByteRuns<Runs> (&rows)[Rows],
                               Pixel pixel, Address output, int valid) {
    QUANTC_UNROLL for (int row = 0; row < Rows; ++row) {
      if (pixel(row) < p.patches.pixels) rows[row].store(output(row), valid);
    }
  }

  /// See kUpperSums.
  template <class Pixel, class Sum>
  static QUANTC_GPU void keep(const LayerParams& p, const Buffers& buffers, int group, int filter,
                              Pixel pixel, Sum sum) {
    QUANTC_UNROLL for (int run = 0; run < Runs; ++run) {
      const int first = filter + run * kRun;
      const auto bias =
          Terms{buffers, group * p.padded_filters + first}.template of<uint32_t>(kBias);
      QUANTC_UNROLL for (int row = 0; row < Rows; ++row) {
        if (pixel(row) >= p.patches.pixels) continue;
        Run<uint32_t> sums;
        QUANTC_UNROLL for (int i = 0; i < kRun; ++i) sums.at[i] =
            sum(row, run * kRun + i) + bias.at[i];
        store_run(buffers.output<uint32_t>() + ptrdiff_t{pixel(row)} * p.epilogue.channels +
                      group * p.group_filters + first,
                  sums, p.group_filters - first);
      }
    }
  }

  static QUANTC_GPU Run<float> output_terms_of(const Terms& terms, const OutputParams& format) {
    Run<float> output_terms;
    QUANTC_UNROLL for (float& term : output_terms.at) term = Out::shared_term(format);
    if (terms.has(kOutputTerms)) output_terms = terms.template of<float>(kOutputTerms);
    return output_terms;
  }

  template <class Sum>
  static QUANTC_GPU void scale(const Terms& terms, Run<float> (&values)[Rows], Sum sum) {
    const auto each = [&](auto body) {
      QUANTC_UNROLL for (int row = 0; row < Rows; ++row) {
        QUANTC_UNROLL for (int i = 0; i < kRun; ++i) body(values[row].at[i], row, i);
      }
    };
    const auto bias = terms.template of<uint32_t>(kBias);
    const auto multipliers = terms.template of<float>(kMultipliers);
    each(
        [&](float& value, int row, int i) { value = sum(row, i, bias.at[i]) * multipliers.at[i]; });
    if (terms.has(kFloatBias)) {
      const auto addends = terms.template of<float>(kFloatBias);
      each([&](float& value, int /*row*/, int i) { value += addends.at[i]; });
    }
  }

  template <class Pixel>
  static QUANTC_GPU void add_residual(const LayerParams& p, const Buffers& buffers, int channel,
                                      Pixel pixel, Run<float> (&values)[Rows]) {
    using Residual = typename Out::Residual;
    const EpilogueParams& e = p.epilogue;
    QUANTC_UNROLL for (int row = 0; row < Rows; ++row) {
      const auto quantized = QuantizedRun<Residual>::load(
          buffers.input<Residual>(kResidual) + channel +
          ptrdiff_t{lesser(pixel(row), p.patches.pixels - 1)} * e.residual_stride);
      QUANTC_UNROLL for (int i = 0; i < kRun; ++i) values[row].at[i] +=
          quantized.centred(i, e.residual_zero_point) * e.residual_multiplier;
    }
  }
};

}  // namespace QUANTC_KERNELS::cuda
