#pragma once

#include "kernels/cuda/product.h"
#include "kernels/cuda/softmax.h"
#include "kernels/integer/attention_params.h"

// A block has one square of the result, and goes through the keys three times: for each query's
// peak, for its total, and to mix the values. Shares are rounded, so no pass can be folded into
// another. The first keys' scores stay in shared memory, and the others are worked out again.

namespace QUANTC_KERNELS::cuda {

/// `Scores` is void if they are the first product as it is.
template <class Scores, class Shares, class Out, class Query>
class Attention : public Kernel<kBlockThreads> {
 public:
  static constexpr int shared_bytes(int architecture) {
    return kKeptOffset + kept_keys(architecture) * kProductSide * static_cast<int>(sizeof(float));
  }

  static QUANTC_GPU void run(const AttentionParams& p, const Buffers& buffers, int block) {
    const ProductSquare square = ProductSquare::of(p.mixture, block);
    float peaks[kRows] = {-INFINITY, -INFINITY};
    int64_t totals[kRows] = {};
    float factors[kRows] = {};
    Mixture mixture;
    QUANTC_ROLLED for (int pass = kPeaks; pass <= kMixing; ++pass) {
      QUANTC_ROLLED for (int key = 0; key < p.scores.columns; key += kProductSide) {
        const bool is_kept = key < kept_keys(kArchitecture);
        Values values = pass == kPeaks || !is_kept ? score(p, buffers, square, key) : load(key);
        if (pass == kTotals || (pass == kMixing && !is_kept))
          values.each([&](float& value, int row) { value = softmax_units(value - peaks[row]); });
        if (pass == kMixing) {
          mix(p, buffers, square, key, values, factors, mixture);
          continue;
        }
        tally(pass, values, peaks, totals);
        if (is_kept) keep(key, values);
      }
      if (pass == kPeaks) combine_rows(peaks, [](float a, float b) { return b > a ? b : a; });
      if (pass != kTotals) continue;
      combine_rows(totals, [](int64_t a, int64_t b) { return a + b; });
      QUANTC_UNROLL for (int row = 0; row < kRows; ++row) factors[row] =
          softmax_factor(p.softmax, totals[row]);
    }
    mixture.finish(p.mixture);
    mixture.template write<Out>(
        p.mixture,
        buffers.output<typename Out::Stored>() + p.mixture.output_batch.offset(square.matrix),
        square.first_row, square.first_column);
  }

 private:
  enum Pass { kPeaks, kTotals, kMixing };
  using Share = typename Shares::Stored;
  using Mixture = ProductTile<Share>;
  using Sums = typename Mixture::Sums;
  static constexpr int kRows = Sums::kThreadRows;
  /// Ahead of it, the two warps of each row exchange their parts.
  static constexpr int kKeptOffset = kProductBytes + 2 * kProductSide * sizeof(int64_t);

  static constexpr int kept_keys(int architecture) { return architecture < 80 ? 128 : 256; }

  /// A thread's part of a square of scores.
  struct Values {
    Run<float> rows[kRows];

    template <class Body>
    QUANTC_GPU void each(Body body) {
      QUANTC_UNROLL for (int row = 0; row < kRows; ++row) {
        QUANTC_UNROLL for (float& value : rows[row].at) body(value, row);
      }
    }
  };

  static QUANTC_GPU void tally(int pass, Values& values, float (&peaks)[kRows],
                               int64_t (&totals)[kRows]) {
    if (pass == kPeaks) {
      values.each(
          [&](float value, int row) { peaks[row] = value > peaks[row] ? value : peaks[row]; });
    } else {
      values.each([&](float value, int row) { totals[row] += static_cast<int>(value); });
    }
  }

  static QUANTC_GPU float* kept(int key) {
    return reinterpret_cast<float*>(shared_memory() + kKeptOffset) + key * kProductSide +
           thread_index();
  }

  static QUANTC_GPU void keep(int key, Values& values) {
    float* to = kept(key);
    values.each([&](float value, int /*row*/) { *std::exchange(to, to + kBlockThreads) = value; });
  }

  static QUANTC_GPU Values load(int key) {
    const float* from = kept(key);
    Values values;
    values.each(
        [&](float& value, int /*row*/) { value = *std::exchange(from, from + kBlockThreads); });
    return values;
  }

  /// Keys past the last get the least score.
  static QUANTC_GPU Values score(const AttentionParams& params, const Buffers& buffers,
                                 const ProductSquare& square, int first_key) {
    const IntMatMulParams& p = params.scores;
    ProductTile<Query> tile;
    tile.multiply(p, buffers.input<Query>(0) + p.left_batch.offset(square.matrix),
                  buffers.input<uint8_t>(1) + p.right_batch.offset(square.matrix), square.first_row,
                  first_key);
    const int key = first_key + Sums::filter();
    Values values;
    QUANTC_UNROLL for (int row = 0; row < kRows; ++row) {
      QUANTC_UNROLL for (int i = 0; i < kRun; ++i) {
        float& value = values.rows[row].at[i] = tile.result(p, row, i);
        if constexpr (!std::is_void_v<Scores>)
          value = static_cast<float>(Scores::stored(p.output, value)) * params.softmax.input_scale;
      }
    }
    QUANTC_ROLLED for (int i = 0; i < kMostMasks && params.masks[i].kind != MaskParams::kAbsent;
                       ++i)
        apply_mask(p, params.masks[i], buffers.inputs[3 + i], square, key, values);
    QUANTC_UNROLL for (Run<float>& row : values.rows) {
      QUANTC_UNROLL for (int i = 0; i < kRun; ++i) row.at[i] =
          key + i < p.columns ? row.at[i] : -INFINITY;
    }
    return values;
  }

  static QUANTC_GPU void apply_mask(const IntMatMulParams& p, const MaskParams& mask,
                                    const void* terms, const ProductSquare& square, int key,
                                    Values& values) {
    const int origin = mask.batch.offset(square.matrix);
    QUANTC_UNROLL for (int row = 0; row < kRows; ++row) {
      const int query = lesser(square.first_row + Sums::row(row), p.rows - 1);
      QUANTC_UNROLL for (int i = 0; i < kRun; ++i) {
        const int at =
            origin + query * mask.query_stride + lesser(key + i, p.columns - 1) * mask.key_stride;
        float& value = values.rows[row].at[i];
        if (mask.kind == MaskParams::kAdded) {
          value += static_cast<const float*>(terms)[at];
        } else if ((static_cast<const uint8_t*>(terms)[at] != 0) ==
                   (mask.kind == MaskParams::kFillsWhereTrue)) {
          value = mask.filler;
        }
      }
    }
  }

  /// A row's parts lie in four lanes of each of two warps.
  template <class T, class Combine>
  static QUANTC_GPU void combine_rows(T (&parts)[kRows], Combine combine) {
    auto* halves = reinterpret_cast<T(*)[2]>(shared_memory() + kProductBytes);
    QUANTC_UNROLL for (int row = 0; row < kRows; ++row) {
      parts[row] = combine(parts[row], exchange_lanes(parts[row], 1));
      parts[row] = combine(parts[row], exchange_lanes(parts[row], 2));
      if (thread_index() % 4 == 0)
        halves[Sums::row(row)][Sums::filter() / Sums::kSpan] = parts[row];
    }
    synchronize_block();
    QUANTC_UNROLL for (int row = 0; row < kRows; ++row) parts[row] =
        combine(halves[Sums::row(row)][0], halves[Sums::row(row)][1]);
    synchronize_block();
  }

  static QUANTC_GPU void mix(const AttentionParams& p, const Buffers& buffers,
                             const ProductSquare& square, int first_key, const Values& units,
                             const float (&factors)[kRows], Mixture& mixture) {
    const int valid = p.scores.columns - first_key - Sums::filter();
    QUANTC_UNROLL for (int row = 0; row < kRows; ++row) {
      Run<uint32_t> shares;
      QUANTC_UNROLL for (int i = 0; i < kRun; ++i) shares.at[i] =
          i < valid ? Shares::stored(p.softmax.output, units.rows[row].at[i] * factors[row]) : 0;
      QUANTC_UNROLL for (int byte = 0; byte < static_cast<int>(sizeof(Share)); ++byte) {
        store_aligned(Mixture::left(byte) + swizzled(Sums::row(row), Sums::filter()),
                      ByteRun::pack(shares).words);
        QUANTC_UNROLL for (uint32_t& share : shares.at) share >>= 8;
      }
    }
    Mixture::stage_right(p.mixture,
                         buffers.input<uint8_t>(2) + p.mixture.right_batch.offset(square.matrix),
                         square.first_column, first_key);
    mixture.add_step();
  }
};

template <class Scores, class Shares, class Out, class Query>
void attention(const AttentionParams& p, const Launch& launch) {
  start<Attention<Scores, Shares, Out, Query>>(p, ProductSquare::count(p.mixture), launch);
}

}  // namespace QUANTC_KERNELS::cuda
