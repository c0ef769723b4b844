#pragma once

#include <random>
#include <span>

#include "ir/graph.h"

namespace quantc::quantization {

/// The second moments of the patches of data that meet a layer's filters, from a random few in each
/// feed. Only those within a block of adjacent input channels are kept, which bounds the memory.
class PatchMoments {
 public:
  struct Block {
    size_t group;
    size_t first_column;  ///< Within a filter of that group.
    size_t size;
    std::vector<float> sums;  ///< size x size; the lower triangle holds.
  };

  /// Null for a layer whose patches are not followed: a transposed convolution.
  static std::unique_ptr<PatchMoments> of(const Node& layer, size_t largest_block, size_t feeds);
  /// The largest block size, in columns, at which these layers' moments fit the memory allowed.
  static size_t largest_block_for(const std::vector<const Node*>& layers);

  PatchMoments(const Node& layer, size_t largest_block, size_t feeds);

  void add(const Shape& shape, std::span<const float> data);
  /// After the last add().
  void finish();

  const std::vector<Block>& blocks() const { return blocks_; }
  size_t groups() const { return groups_; }
  size_t patches() const { return patches_; }

 private:
  /// Which of `count` positions to take from a feed.
  std::vector<size_t> draw(size_t count);
  void add_windows(const Shape& shape, std::span<const float> data);
  void flush();

  const Node& layer_;
  size_t groups_;
  size_t depth_;
  size_t per_feed_;
  size_t patches_ = 0;
  std::vector<Block> blocks_;
  std::vector<float> pending_;  ///< Patches over all groups, a row each.
  std::mt19937 random_;
};

}  // namespace quantc::quantization
