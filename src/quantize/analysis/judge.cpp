#include "quantize/analysis/judge.h"

#include <cmath>
#include <numeric>

#include "ops/operator.h"
#include "quantize/channels.h"

namespace quantc {
namespace {

/// Adding one number to all class scores changes no answer, so their mean is taken out.
std::vector<float> judged_values(const Tensor& output) {
  constexpr size_t kLeastClasses = 10;
  std::vector<float> values = output.as_vector<float>();
  const size_t classes = class_count(output.type());
  for (size_t first = 0; classes >= kLeastClasses && first < values.size(); first += classes) {
    const auto row = std::span(values).subspan(first, classes);
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(classes);
    if (!std::isfinite(mean)) continue;
    for (float& value : row) value -= static_cast<float>(mean);
  }
  return values;
}

}  // namespace

void end_at_scores(Graph& graph, bool keep_outputs) {
  const size_t count = graph.outputs().size();
  for (size_t i = 0; i < count; ++i) {
    if (keep_outputs) graph.add_output(graph.outputs()[i].name, graph.outputs()[i].value);
    for (const Node* node = graph.outputs()[i].value->producer(); node != nullptr;
         node = node->input(0)->producer()) {
      const bool normalizes = node->op == "Softmax" || node->op == "LogSoftmax";
      const bool of_classes = node->output()->rank() == 2;
      if (node->op == "ArgMax" || (normalizes && of_classes)) {
        graph.set_output(i, node->input(0));
      } else if (!operator_of(*node).is_view && node->op != "Cast" &&
                 !node->op.ends_with("uantizeLinear")) {
        break;
      }
    }
  }
  graph.remove_unused();
}

Judge::Judge(std::vector<Tensors> expected) : expected_(std::move(expected)) {
  for (size_t output = 0; output < expected_.at(0).size(); ++output) {
    SlicedNoise profile;
    for (const Tensors& feed : expected_) {
      const std::vector<float> values = judged_values(feed[output]);
      profile.add(feed[output].shape(), values, values);
    }
    const auto add = [&](std::optional<Slice> slice, const SignalToNoise& sums) {
      if (sums.signal() > 0)
        parts_.push_back({output, slice, sums.signal() / static_cast<double>(expected_.size())});
    };
    const std::vector<Slice> slices = profile.slices();
    for (const Slice& slice : slices) add(slice, profile.of(slice));
    if (slices.empty()) add(std::nullopt, profile.whole());
  }
}

double Judge::score(const std::vector<Tensors>& results) const {
  double sum = 0;
  for (size_t feed = 0; feed < expected_.size(); ++feed) {
    std::vector<SlicedNoise> outputs(expected_[feed].size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor& expected = expected_[feed][i];
      outputs[i].add(expected.shape(), judged_values(expected), judged_values(results[feed][i]));
    }
    double error = 0;
    for (const auto& [output, slice, signal] : parts_) {
      const SignalToNoise sums = slice ? outputs[output].of(*slice) : outputs[output].whole();
      error += sums.noise() / signal / static_cast<double>(parts_.size());
    }
    sum += std::sqrt(error);
  }
  const double mean = sum / static_cast<double>(expected_.size());
  return SignalToNoise::decibels_of(1, mean * mean);
}

std::vector<float> Judge::weights(size_t output) const {
  const Tensor& tensor = expected_[0].at(output);
  std::vector<float> weights(tensor.count());
  for (const Part& part : parts_) {
    if (part.output != output) continue;
    const ChannelAxis positions =
        part.slice
            ? ChannelAxis{part.slice->axis, static_cast<size_t>(tensor.shape()[part.slice->axis])}
            : ChannelAxis();
    for_each_channel_run(positions, tensor.shape(), [&](size_t at, size_t first, size_t length) {
      if (!part.slice || (at >= part.slice->begin && at < part.slice->end))
        std::fill_n(&weights[first], length, static_cast<float>(1 / part.signal));
    });
  }
  return weights;
}

}  // namespace quantc
