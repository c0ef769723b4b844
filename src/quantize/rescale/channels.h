#pragma once

#include <map>
#include <optional>
#include <span>

#include "ir/graph.h"

namespace quantc::quantization {

/// The axis along which a tensor's statistics and channel scales are kept.
struct ChannelAxis {
  std::optional<size_t> axis;  ///< With none, the tensor is one channel.
  size_t count = 1;
  /// Where attention has split the channels into heads: the earlier axes that number those.
  std::vector<size_t> head_axes = {};

  /// How many adjacent elements share a channel.
  size_t run(const Shape& shape) const;
  /// The head that the tensor's `sweep`-th pass along `axis` is in.
  size_t head_of(size_t sweep, const Shape& shape) const;
  bool operator==(const ChannelAxis&) const = default;
};

/// Calls `body(channel, first element, length)` for each run of a tensor shaped `shape`.
template <class Body>
void for_each_channel_run(const ChannelAxis& channels, const Shape& shape, Body body) {
  const size_t run = channels.run(shape);
  const auto size = static_cast<size_t>(element_count(shape));
  const size_t width = channels.head_axes.empty() ? channels.count : shape[channels.axis.value()];
  for (size_t first = 0, sweep = 0; first < size; ++sweep) {
    const size_t head = channels.head_of(sweep, shape);
    for (size_t channel = 0; channel < width; ++channel, first += run)
      body(head * width + channel, first, run);
  }
}

/// The sum of `term(element's index)` over each channel.
template <class Term>
std::vector<double> channel_sums(const ChannelAxis& channels, const Shape& shape, Term term) {
  std::vector<double> sums(channels.count);
  for_each_channel_run(channels, shape, [&](size_t channel, size_t first, size_t length) {
    double sum = 0;
    for (size_t i = first; i < first + length; ++i) sum += term(i);
    sums[channel] += sum;
  });
  return sums;
}

/// `elements` of one input's channel are copied into one of the result's.
struct ChannelFlow {
  size_t input;
  size_t from;
  size_t to;
  size_t elements;
};

/// The channel axis of each tensor of a graph, by name. An open dimension is never one.
class Channels {
 public:
  explicit Channels(const Graph& graph);

  ChannelAxis of(const std::string& tensor) const;
  ChannelAxis of(const Value* value) const { return of(value->name()); }

  /// For a node of known shapes that only moves the elements of its float inputs; else none.
  std::optional<std::vector<ChannelFlow>> flows(const Node& node) const;

 private:
  std::optional<size_t> find_axis(const Value* value) const;
  std::vector<size_t> find_head_axes(const Value* value, size_t axis) const;

  std::map<std::string, ChannelAxis> axes_;
};

}  // namespace quantc::quantization
