#pragma once

#include <algorithm>
#include <cstring>

#include "kernels/common/task.h"
#include "kernels/common/vector.h"

// Weights are stored once, in one form for every instruction set, and packed at set-up. That also
// puts them on huge pages, in the order in which a run reads them.

namespace QUANTC_KERNELS {

///     stored:  [group][filter][segment][segment_length]
///     packed:  [group][block][segment][step][filter of block][depth]; gaps are zero
struct PackingParams {
  int groups;
  int filters;  ///< In each group.
  int segments;
  int segment_length;
  int segment_steps;
  int width;  ///< Filters in a block.
  int depth;

  constexpr int blocks_per_group() const { return ceil_div(filters, width); }
  constexpr int blocks() const { return groups * blocks_per_group(); }
  constexpr ptrdiff_t block_bytes() const {
    return ptrdiff_t{segments} * segment_steps * width * depth;
  }
};

template <int Depth>
void pack_block(const PackingParams& params, const int8_t* stored, int block, int8_t* packed) {
  const PackingParams p = params;
  const int first = block % p.blocks_per_group() * p.width;
  const int filters = std::min(p.width, p.filters - first);
  const ptrdiff_t filter_bytes = ptrdiff_t{p.segments} * p.segment_length;
  stored += (block / p.blocks_per_group() * p.filters + first) * filter_bytes;
  std::memset(packed, 0, p.block_bytes());
  for (int segment = 0; segment < p.segments; ++segment, stored += p.segment_length) {
    for (int step = 0; step < p.segment_steps; ++step, packed += p.width * Depth) {
      const int left = p.segment_length - step * Depth;
      for (int filter = 0; filter < filters && left > 0; ++filter) {
        const int8_t* from = stored + filter * filter_bytes + step * Depth;
        if (left >= Depth) {
          std::memcpy(packed + filter * Depth, from, Depth);
        } else {
          std::copy_n(from, left, packed + filter * Depth);
        }
      }
    }
  }
}

template <class Isa>
void pack_weights(const PackingParams& p, const Task& task) {
  using Int = typename Isa::Int;
  const Range blocks = task.share(p.blocks());
  const ptrdiff_t bytes = p.block_bytes();
  for (int block = blocks.begin; block < blocks.end; ++block) {
    int8_t* packed = task.output<int8_t>() + block * bytes;
    pack_block<Isa::kTile.depth>(p, task.input<int8_t>(0), block, packed);
    for (ptrdiff_t i = 0; !Isa::kTile.widens() && i < bytes; i += sizeof(Int))
      store(packed + i, Isa::arranged(load<Int>(packed + i)));
  }
}

}  // namespace QUANTC_KERNELS
