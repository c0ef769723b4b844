#include "quantize/recovery/patch_moments.h"

#include "execute/fast_matmul.h"
#include "ops/builder.h"
#include "ops/layer.h"
#include "ops/shape_rules.h"
#include "ops/window.h"
#include "support/threads.h"

namespace quantc::quantization {
namespace {

constexpr size_t kLargestBlock = 1536;
constexpr size_t kMostMomentBytes = size_t{512} << 20;
constexpr size_t kPatchesPerColumn = 8;
constexpr size_t kLeastPatches = 4096;
constexpr size_t kPendingPatches = 256;
constexpr size_t kMomentPanel = 192;

size_t filter_depth(const Node& layer) {
  const Value* weights = layer.input(1);
  return weights->type.count() / weights->shape()[layer_axes(layer).value().weight_outputs];
}

size_t divide_up(size_t a, size_t b) { return (a + b - 1) / b; }

/// The layer's window over data of this shape, which may be open in its own graph.
kernels::Window window_over(const Node& conv, const Shape& shape) {
  Graph graph;
  const Values inputs{graph.add_input("data", {DType::kF32, shape}),
                      graph.add_input("weights", conv.input(1)->type)};
  return conv_window(*Builder(graph).add(conv.op, inputs, conv.attributes)->producer()).at();
}

}  // namespace

std::unique_ptr<PatchMoments> PatchMoments::of(const Node& layer, size_t largest_block,
                                               size_t feeds) {
  if (layer.op == "ConvTranspose" || has_3d_window(layer)) return nullptr;
  return std::make_unique<PatchMoments>(layer, largest_block, feeds);
}

size_t PatchMoments::largest_block_for(const std::vector<const Node*>& layers) {
  size_t block = kLargestBlock;
  const auto bytes = [&] {
    size_t sum = 0;
    for (const Node* layer : layers) {
      const size_t depth = filter_depth(*layer);
      sum += layer->attributes.integer("group", 1) * depth * depth / divide_up(depth, block);
    }
    return sum * sizeof(float);
  };
  while (block > 32 && bytes() > kMostMomentBytes) block = block * 3 / 4;
  return block;
}

// NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): results must repeat
PatchMoments::PatchMoments(const Node& layer, size_t largest_block, size_t feeds)
    : layer_(layer), groups_(layer.attributes.integer("group", 1)), depth_(filter_depth(layer)) {
  const Shape& shape = layer.input(1)->shape();
  const size_t taps = extent_of(shape, 2, shape.size());
  // Whole channels where one fits, so that neighbouring taps stay together.
  const size_t unit = taps <= largest_block ? taps : 1;
  const size_t size = divide_up(depth_ / unit, divide_up(depth_, largest_block)) * unit;
  for (size_t group = 0; group < groups_; ++group) {
    for (size_t first = 0; first < depth_; first += size) {
      const size_t columns = std::min(size, depth_ - first);
      blocks_.push_back({group, first, columns, std::vector<float>(columns * columns)});
    }
  }
  per_feed_ = divide_up(std::max(kLeastPatches, kPatchesPerColumn * size), feeds);
}

std::vector<size_t> PatchMoments::draw(size_t count) {
  std::vector<size_t> positions(std::min(count, per_feed_));
  // One from each of equal stretches covers the image evenly.
  for (size_t i = 0; i < positions.size(); ++i) {
    const size_t begin = i * count / positions.size();
    positions[i] = begin + random_() % ((i + 1) * count / positions.size() - begin);
  }
  return positions;
}

void PatchMoments::add(const Shape& shape, std::span<const float> data) {
  if (layer_.op == "Conv") return add_windows(shape, data);
  for (const size_t row : draw(data.size() / depth_)) {
    std::ranges::copy(data.subspan(row * depth_, depth_), std::back_inserter(pending_));
    if (++patches_ % kPendingPatches == 0) flush();
  }
}

void PatchMoments::add_windows(const Shape& shape, std::span<const float> data) {
  const kernels::Window w = window_over(layer_, shape);
  const size_t plane = w.input_pixels();
  const size_t taps = w.taps();
  for (const size_t position : draw(static_cast<size_t>(w.batch) * w.output_pixels())) {
    const auto pixel = static_cast<int>(position % w.output_pixels());
    const float* image = &data[position / w.output_pixels() * w.channels * plane];
    const size_t start = pending_.size();
    pending_.resize(start + groups_ * depth_);
    for (int tap = 0; tap < w.taps(); ++tap) {
      const int y = w.y.source(pixel / w.x.output, tap / w.x.kernel);
      const int x = w.x.source(pixel % w.x.output, tap % w.x.kernel);
      for (int c = 0; w.y.inside(y) && w.x.inside(x) && c < w.channels; ++c)
        pending_[start + c * taps + tap] = image[c * plane + (y * w.x.input + x)];
    }
    if (++patches_ % kPendingPatches == 0) flush();
  }
}

void PatchMoments::flush() {
  const auto stride = static_cast<int64_t>(groups_ * depth_);
  const int64_t rows = std::ssize(pending_) / stride;
  const size_t panels = divide_up(blocks_[0].size, kMomentPanel);
  // Each product runs on one thread, so the sums do not depend on how many there are.
  parallel_for(rows > 0 ? blocks_.size() * panels : 0, [&](size_t job) {
    Block& block = blocks_[job / panels];
    const size_t first = (panels - 1 - job % panels) * kMomentPanel;
    if (first >= block.size) return;
    const auto end = static_cast<int64_t>(std::min(first + kMomentPanel, block.size));
    const float* columns = &pending_[block.group * depth_ + block.first_column];
    execute::add_product(end - static_cast<int64_t>(first), end, rows, 1,
                         {columns + first, stride, true}, {columns, stride},
                         &block.sums[first * block.size], static_cast<int64_t>(block.size));
  });
  pending_.clear();
}

void PatchMoments::finish() {
  flush();
  pending_.shrink_to_fit();
}

}  // namespace quantc::quantization
