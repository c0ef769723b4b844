#pragma once

#include "kernels/common/fitting.h"
#include "kernels/integer/attention_params.h"
#include "kernels/integer/softmax.h"

// A product, a softmax of its rows and a second product, a block of queries at a time. The scores
// are worked out transposed, with a query in each lane. So the softmax takes no step across lanes,
// and a few keys' shares packed into a lane are a step of that query's row in the second product.

namespace QUANTC_KERNELS {

/// A task is some blocks of one matrix's queries.
struct BandedAttentionParams : AttentionParams {
  int bands;
  int key_stride;
  /// In bytes of scratch memory. The first four last while a thread stays with one matrix.
  struct Places {
    int keys;
    int key_sums;
    int value_blocks;
    int values;
    int query_bytes;
    int queries;
    int scores;
    int shares;
  } at;
  // For fit() alone.
  Tile tile;
  int value_width;  ///< Columns in a block.
};

inline void fit(BandedAttentionParams& p, Fitting& fitting) {
  constexpr int kWantedTasks = 32;
  constexpr int64_t kLine = kCacheLine;
  const int matrices = p.scores.left_batch.count();
  const int width = p.tile.vectors * p.tile.lanes;
  p.bands = std::clamp(kWantedTasks / matrices, 1, ceil_div(p.scores.rows, width));
  fitting.tasks = matrices * p.bands;
  const int64_t keys = p.scores.columns;
  const auto key_steps = ceil_div<int64_t>(keys, p.tile.depth);
  const int64_t depth = p.scores.depth;
  const int64_t value_blocks = ceil_div(p.mixture.columns, p.value_width);
  p.key_stride = round_up(p.scores.depth, p.tile.depth);
  int64_t end = 0;
  const auto take = [&](int64_t bytes) {
    return static_cast<int>(std::exchange(end, end + round_up(bytes, kLine) + kLine));
  };
  p.at = {take(keys * p.key_stride * p.tile.operand_bytes()),
          take(4 * keys),
          take(value_blocks * (8 * p.value_width + kLine)),
          take(4 * value_blocks * key_steps * p.value_width),
          take(width * depth),
          take(4 * ceil_div<int64_t>(depth, p.tile.depth) * width),
          take(4 * key_steps * p.tile.depth * width),
          take(2 * 4 * key_steps * width)};
  fitting.scratch_bytes = end + kReadSlack;
}

/// `Scores` is void if they are the first product as it is.
template <class Scores, class Shares, class Out, class Query, int ValueVectors>
class Attention {
 public:
  Attention(const BandedAttentionParams& params, const Task& task)
      : p_(params), task_(task), matrix_(task.index / params.bands), keys_(params.scores.columns) {}

  void run() const {
    constexpr int kWidth = Isa::kTile.vectors * kLanes;
    if (task_.previous < 0 || task_.previous / p_.bands != matrix_) stage_keys_and_values();
    const Range blocks =
        part_of(ceil_div(p_.scores.rows, kWidth), task_.index % p_.bands, p_.bands);
    for (int first = blocks.begin * kWidth; first < blocks.end * kWidth; first += kWidth)
      attend<Isa::kTile.vectors>({first, std::min(first + kWidth, p_.scores.rows)});
  }

 private:
  using Isa = typename Out::Isa;
  using Int = typename Isa::Int;
  using Float = typename Isa::Float;
  using Operand = typename Isa::Operand;
  using ValueBlock = RightBlock<Isa, ValueVectors>;
  static constexpr int kLanes = Isa::kLanes;
  static constexpr int kDepth = Isa::kTile.depth;
  static constexpr int kShareBytes = sizeof(typename Shares::Stored);
  static constexpr int kValueWidth = ValueVectors * kLanes;

  template <class T>
  T* scratch(int offset) const {
    return task_.scratch_as<T>(offset);
  }
  int key_steps() const { return ceil_div(keys_, kDepth); }

  void stage_keys_and_values() const {
    const IntMatMulParams& first = p_.scores;
    const IntMatMulParams& second = p_.mixture;
    stage_left<Isa>(task_.input<uint8_t>(1) + first.right_batch.offset(matrix_),
                    first.right_column_stride, keys_, first.depth, p_.key_stride,
                    scratch<Operand>(p_.at.keys), scratch<int32_t>(p_.at.key_sums));
    const uint8_t* values = task_.input<uint8_t>(2) + second.right_batch.offset(matrix_);
    for (int column = 0; column < second.columns; column += kValueWidth) {
      scratch<ValueBlock>(p_.at.value_blocks)[column / kValueWidth] = pack_right<Isa, ValueVectors>(
          right_factor_of(second, values, column), second.left_zero_point,
          scratch<int32_t>(p_.at.values) + column * key_steps());
    }
  }

  template <int Vectors>
  void attend(Range queries) const {
    if constexpr (Vectors > 1) {
      if (queries.size() <= (Vectors - 1) * kLanes) return attend<Vectors - 1>(queries);
    }
    auto* scores = scratch<Float[Vectors]>(p_.at.scores);
    Float terms[Vectors];
    score(queries, scores, terms);
    exponentiate_columns<Isa>(scores, keys_, p_.softmax.constant, terms);
    Int sums[kShareBytes][Vectors];
    pack_shares(scores, terms, sums);
    const LeftRows<Isa> shares{scratch<Operand>(p_.at.shares),
                               reinterpret_cast<const int32_t*>(sums),
                               kDepth,
                               kShareBytes * Vectors * kLanes * kDepth,
                               Vectors * kLanes * kDepth,
                               Vectors * kLanes};
    const IntMatMulParams& p = p_.mixture;
    auto* output = task_.output<typename Out::Stored>() + p.output_batch.offset(matrix_) +
                   queries.begin * p.output_stride;
    for (int column = 0; column < p.columns; column += kValueWidth) {
      write_product<Out, kShareBytes>(p, shares, queries.size(),
                                      scratch<ValueBlock>(p_.at.value_blocks)[column / kValueWidth],
                                      p.columns - column, output + column);
    }
  }

  /// One byte of each.
  template <int Vectors>
  RightBlock<Isa, Vectors> pack_queries(Range queries, int byte) const {
    const IntMatMulParams& p = p_.scores;
    const Query* from =
        task_.input<Query>(0) + p.left_batch.offset(matrix_) + queries.begin * p.left_stride;
    RightFactor factor{
        reinterpret_cast<const uint8_t*>(from), 1, p.left_stride, p.depth, queries.size(),
        p.left_zero_point >> 8 * byte & 255};
    if constexpr (sizeof(Query) == 2) {
      auto* bytes = scratch<uint8_t>(p_.at.query_bytes);
      for (int row = 0; row < queries.size(); ++row) {
        for (int k = 0; k < p.depth; ++k)
          bytes[row * p.depth + k] =
              static_cast<uint8_t>(from[row * p.left_stride + k] >> 8 * byte);
      }
      factor.data = bytes;
      factor.column_stride = p.depth;
    }
    return pack_right<Isa, Vectors>(factor, p.right_zero_point, scratch<int32_t>(p_.at.queries));
  }

  template <int Vectors>
  void score(Range queries, Float (*scores)[Vectors], Float (&peaks)[Vectors]) const {
    constexpr int kKeysInCache = 10 * Isa::kTile.rows;
    const LeftRows<Isa> keys{scratch<Operand>(p_.at.keys),
                             scratch<int32_t>(p_.at.key_sums),
                             p_.key_stride,
                             kDepth,
                             0,
                             0};
    if constexpr (sizeof(Query) == 2) {
      multiply_rows<1>(
          keys, {0, keys_}, pack_queries<Vectors>(queries, 1), [=](int key, const auto* sums) {
            QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) store(&scores[key][v], sums[0][v]);
          });
    }
    const auto finish = [
      scores, multiplier = p_.scores.multiplier, format = p_.scores.output,
      scale = p_.softmax.input_scale
    ](int key, const auto* sums) __attribute__((always_inline)) {
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
        const Float sum = sizeof(Query) == 1 ? Isa::to_float(sums[0][v])
                                             : Isa::joined(load<Int>(&scores[key][v]), sums[0][v]);
        if constexpr (std::is_void_v<Scores>) {
          scores[key][v] = sum * multiplier;
        } else {
          scores[key][v] =
              __builtin_convertvector(Scores::result(format, sum * multiplier), Float) * scale;
        }
      }
    };
    const auto block = pack_queries<Vectors>(queries, 0);
    std::fill_n(peaks, Vectors, splat<Float>(-INFINITY));
    const int parts = ceil_div(keys_, kKeysInCache);
    for (int part = 0; part < parts; ++part) {
      const Range some{part * kKeysInCache, std::min(keys_, (part + 1) * kKeysInCache)};
      multiply_rows<1>(keys, some, block, finish);
      for (int i = 0; i < kMostMasks; ++i) apply_mask(i, queries.begin, some, scores);
      raise_peaks(scores, some, peaks);
    }
  }

  template <int Vectors>
  void apply_mask(int index, int first_query, Range keys, Float (*scores)[Vectors]) const {
    const MaskParams& mask = p_.masks[index];
    if (mask.kind == MaskParams::kAbsent) return;
    const int origin = mask.batch.offset(matrix_) + first_query * mask.query_stride;
    const auto apply = [&]<class T>(const T* terms, auto combine) {
      const bool repeats = mask.query_stride == 0;
      const ptrdiff_t stride = mask.key_stride;
      for (int key = keys.begin; key < keys.end; ++key) {
        const T* row = terms + origin + key * stride;
        QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) scores[key][v] =
            combine(scores[key][v], repeats ? splat<Float>(static_cast<float>(*row))
                                            : load_floats<Isa>(row + v * kLanes));
      }
    };
    if (mask.kind == MaskParams::kAdded)
      return apply(task_.input<float>(3 + index), [](Float a, Float b) { return a + b; });
    const float fills = mask.kind == MaskParams::kFillsWhereTrue ? 1 : 0;
    apply(task_.input<uint8_t>(3 + index),
          [fills, filler = splat<Float>(mask.filler)](Float score, Float truth) {
            return Isa::at_most(truth, splat<Float>(1.0F)) == fills ? filler : score;
          });
  }

  /// As [step][byte][query], with each query's sums.
  template <int Vectors>
  __attribute__((noinline)) void pack_shares(const Float (*units)[Vectors],
                                             const Float (&factors)[Vectors],
                                             Int (&totals)[kShareBytes][Vectors]) const {
    using Wrapping = typename Isa::Wrapping;
    const OutputParams format = p_.softmax.output;
    auto* shares = scratch<Int[kShareBytes][Vectors]>(p_.at.shares);
    Int sums[kShareBytes][Vectors] = {};
    const auto pack = [&](int step, int taken) __attribute__((always_inline)) {
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
        Wrapping lanes[kShareBytes] = {};
        QUANTC_UNROLL for (int k = 0; k < kDepth; ++k) {
          const auto share = reinterpret_cast<Wrapping>(
              Shares::result(format, units[step * kDepth + (k < taken ? k : 0)][v] * factors[v]));
          lanes[0] += (kShareBytes == 1 ? share : share & 255) << 32 / kDepth * k;
          if constexpr (kShareBytes == 2) lanes[1] += share >> 8 << 32 / kDepth * k;
        }
        QUANTC_UNROLL for (int byte = 0; byte < kShareBytes; ++byte) {
          const Int operands =
              Isa::as_operands(reinterpret_cast<Int>(lanes[byte])) & first_operands<Isa>(taken);
          shares[step][byte][v] = operands;
          sums[byte][v] = Isa::dot(sums[byte][v], operands, operands_of<Isa>(1));
        }
      }
    };
    const int whole_steps = keys_ / kDepth;
    for (int step = 0; step < whole_steps; ++step) pack(step, kDepth);
    if (keys_ % kDepth != 0) pack(whole_steps, keys_ % kDepth);
    std::memcpy(totals, sums, sizeof sums);
  }

  const BandedAttentionParams& p_;
  const Task& task_;
  int matrix_;
  int keys_;
};

template <class Scores, class Shares, class Out, class Query, int ValueVectors>
void attention(const BandedAttentionParams& p, const Task& task) {
  Attention<Scores, Shares, Out, Query, ValueVectors>(p, task).run();
}

}  // namespace QUANTC_KERNELS
