#include "quantize/analysis/sensitivity.h"

#include <cmath>
#include <numeric>
#include <random>
#include <unordered_map>

#include "execute/node_by_node.h"
#include "ops/layer.h"
#include "ops/operator.h"
#include "passes/constant_math.h"
#include "quantize/annotate/integer_forms.h"
#include "quantize/write/filters.h"

namespace quantc::quantization {
namespace {

using PerChannel = std::vector<double>;

constexpr size_t kProbeFeeds = 8;

double sum_of(const PerChannel& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Small beside the tensor's ordinary values, and large beside their last bits.
float probe_size(const Tensor& tensor) {
  constexpr double kShare = 3e-3;
  double squares = 0;
  for (const float value : tensor.values<float>()) {
    if (std::abs(value) < -passes::kHighestSentinel) squares += double{value} * value;
  }
  return static_cast<float>(kShare * std::sqrt(squares / static_cast<double>(tensor.count())));
}

Tensor with_noise(const Tensor& tensor, float size, std::mt19937& random) {
  Tensor noisy = tensor.clone();
  uint32_t bits = 0;
  size_t i = 0;
  for (float& value : noisy.mutable_values<float>()) {
    bits = i++ % 32 == 0 ? static_cast<uint32_t>(random()) : bits >> 1U;
    value += size * (static_cast<float>(bits & 1U) * 2 - 1);
  }
  return noisy;
}

/// The variance in each channel of the result, for unit variance in one operand.
PerChannel measure_noise_gain(const execute::NodeRun& run, size_t operand,
                              const ChannelAxis& channels) {
  std::mt19937 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): results must repeat
  PerChannel gains(channels.count);
  for (size_t feed = 0; feed < run.inputs.size(); ++feed) {
    Tensors inputs = run.inputs[feed];
    const float own_size = probe_size(inputs[operand]);
    const float size = std::isnormal(own_size) ? own_size : 1e-12F;
    inputs[operand] = with_noise(inputs[operand], size, random);
    const Tensor noisy = run.engines[feed]->run(inputs).at(0);
    const auto before = run.outputs[feed][0].values<float>();
    const auto after = noisy.values<float>();
    const PerChannel sums = channel_sums(channels, noisy.shape(), [&](size_t i) {
      const double change = (after[i] - before[i]) / size;
      return std::isfinite(change) ? change * change : 0;
    });
    std::ranges::transform(gains, sums, gains.begin(), std::plus());
  }
  // A channel that these few feeds leave dead may live in others, so each leans towards the mean.
  const auto count = static_cast<double>(channels.count);
  double samples = 0;
  for (const Tensors& outputs : run.outputs)
    samples += static_cast<double>(outputs[0].count()) / count;
  const double lean = std::max(0.01, 16 / (16 + samples));
  const double mean = sum_of(gains) / count;
  for (double& gain : gains) gain = std::lerp(gain, mean, lean) / samples;
  return gains;
}

class BackwardWalk {
 public:
  explicit BackwardWalk(const Channels& channels) : channels_(channels) {}

  void probe(const execute::NodeRun& run) {
    const Node& node = run.node;
    if (!is_live_float(node.output()) || is_weighted_layer(node)) return;
    if (auto flows = channels_.flows(node)) {
      flows_[&node] = std::move(*flows);
      return;
    }
    for (size_t i = 0; i < run.operands.size(); ++i) {
      if (is_live_float(run.operands[i]))
        noise_gains_[&node].emplace_back(run.operands[i],
                                         measure_noise_gain(run, i, channels_.of(node.output())));
    }
  }

  void seed(const Value* output, std::vector<double> weights) {
    weights.resize(output->type.count());  // it may be held at a bound
    const ChannelAxis axis = channels_.of(output);
    add(output, axis, channel_sums(axis, output->shape(), [&](size_t i) { return weights[i]; }));
  }

  void go_back_through(const Node& node) {
    const PerChannel result = of(node.output());
    const ChannelAxis axis = channels_.of(node.output());
    if (is_weighted_layer(node) && axis.axis) {
      const PerChannel data = data_sensitivities(node, result);
      add(node.input(0), {layer_axes(node).value().data_channels, data.size()}, data);
    }
    for (auto& [operand, gains] : noise_gains_[&node]) {
      std::ranges::transform(gains, result, gains.begin(), std::multiplies());
      const bool mixes = (operator_of(node).depth != nullptr && axis.head_axes.empty()) ||
                         operand->rank() != node.output()->rank();
      add(operand, mixes ? ChannelAxis() : axis, gains);
    }
    const double share =
        static_cast<double>(axis.count) / static_cast<double>(node.output()->type.count());
    for (const ChannelFlow& flow : flows_[&node])
      of(node.input(flow.input))[flow.from] +=
          result[flow.to] * share * static_cast<double>(flow.elements);
  }

  Sensitivities take() && { return std::move(found_); }

 private:
  static bool is_live_float(const Value* value) {
    return value->dtype() == DType::kF32 && value->type.count() > 0;
  }

  /// Spreads `more` evenly unless it lies along the value's own channels.
  void add(const Value* value, const ChannelAxis& axis, const PerChannel& more) {
    PerChannel& own = of(value);
    const bool aligned = axis.axis && axis == channels_.of(value);
    const double even = sum_of(more) / static_cast<double>(own.size());
    for (size_t c = 0; c < own.size(); ++c) own[c] += aligned ? more[c] : even;
  }

  PerChannel& of(const Value* value) {
    return found_.try_emplace(value->name(), channels_.of(value).count).first->second;
  }

  const Channels& channels_;
  std::unordered_map<const Node*, std::vector<ChannelFlow>> flows_;
  std::unordered_map<const Node*, std::vector<std::pair<const Value*, PerChannel>>> noise_gains_;
  Sensitivities found_;
};

}  // namespace

std::vector<double> data_sensitivities(const Node& node, const std::vector<double>& result) {
  const Filters filters = Filters::of(node, Scheme());
  PerChannel data(node.input(0)->shape()[layer_axes(node).value().data_channels]);
  const size_t channels = filters.depth() / filters.taps();
  const size_t group_filters = filters.count() * channels / data.size();
  // Each result of a transposed convolution meets only some of the taps.
  const double share = static_cast<double>(operator_of(node).depth(node).extent()) /
                       static_cast<double>(filters.depth());
  for (size_t filter = 0; filter < filters.count(); ++filter) {
    double* group = &data[filter / group_filters * channels];
    for (size_t column = 0; column < filters.depth(); ++column) {
      const double weight = filters.at(filter, column);
      group[column / filters.taps()] += share * result[filter] * weight * weight;
    }
  }
  return data;
}

Sensitivities estimate_sensitivities(const Graph& model, const Channels& channels,
                                     const Judge& judge, std::span<const Tensors> feeds) {
  Graph graph = model.clone();
  end_at_scores(graph);
  BackwardWalk walk(channels);
  const Graph bound =
      execute::run_node_by_node(graph, execute::feeds_abreast(graph, feeds, kProbeFeeds),
                                [&](const execute::NodeRun& run) { walk.probe(run); });
  for (size_t i = 0; i < graph.outputs().size(); ++i)
    walk.seed(bound.outputs()[i].value, judge.weights(i));
  for (auto node = bound.nodes().rbegin(); node != bound.nodes().rend(); ++node)
    walk.go_back_through(*node);
  return std::move(walk).take();
}

}  // namespace quantc::quantization
