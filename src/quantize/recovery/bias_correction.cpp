#include <cmath>

#include "execute/float_runner.h"
#include "execute/node_by_node.h"
#include "ops/activation.h"
#include "ops/clamp.h"
#include "passes/bind_shapes.h"
#include "passes/fold_constant.h"
#include "qdq/patterns.h"
#include "quantize/recovery/steps.h"
#include "quantize/write/filters.h"

namespace quantc::quantization {
namespace {

using Means = std::vector<double>;

struct BiasTarget {
  const Node* layer;
  ChannelAxis channels;
  bool is_activation;
  std::vector<Means> means = {};  ///< The float model's, for each feed.
};

Means channel_means(const ChannelAxis& channels, const Shape& shape,
                    std::span<const float> values) {
  const double share = static_cast<double>(channels.count) / static_cast<double>(values.size());
  return channel_sums(channels, shape, [&](size_t i) { return share * values[i]; });
}

Means channel_means(const ChannelAxis& channels, const Tensor& tensor) {
  return channel_means(channels, tensor.shape(), tensor.values<float>());
}

Tensor shifted(const Tensor& tensor, const ChannelAxis& channels,
               const std::vector<float>& shifts) {
  Tensor result = tensor.clone();
  const auto values = result.mutable_values<float>();
  for_each_channel_run(channels, result.shape(), [&](size_t c, size_t first, size_t length) {
    for (float& value : values.subspan(first, length)) value += shifts[c];
  });
  return result;
}

/// The activation that a layer's `result` goes into, perhaps with a residual. Means are matched
/// after it: ahead of it they are mostly those of values that it throws away.
const Node* activation_after(const Value* result) {
  if (const Node* add = qdq::residual_add_after(result)) result = add->output();
  const Node* user = result->only_user();
  return user != nullptr && (clamp_bounds(*user) || activation_of(*user)) ? user : nullptr;
}

/// How much each channel's mean moves with the activation's input.
Means mean_slopes(const execute::NodeRun& run, const ChannelAxis& channels) {
  constexpr float kStep = 1e-2F;
  constexpr size_t kSlopeFeeds = 8;
  const size_t feeds = std::min(run.inputs.size(), kSlopeFeeds);
  Means slopes(channels.count);
  for (size_t feed = 0; feed < feeds; ++feed) {
    const Tensor moved = shifted(run.inputs[feed][0], channels, std::vector(channels.count, kStep));
    const Means before = channel_means(channels, run.outputs[feed][0]);
    const Means after = channel_means(channels, run.engines[feed]->run({moved})[0]);
    for (size_t c = 0; c < slopes.size(); ++c)
      slopes[c] += (after[c] - before[c]) / kStep / static_cast<double>(feeds);
  }
  return slopes;
}

/// What closes the mean gap in each channel, less as much of it as chance could explain.
std::vector<float> find_shifts(const BiasTarget& target, const execute::NodeRun& run) {
  constexpr double kLeastSlope = 0.1;
  const auto feeds = static_cast<double>(run.outputs.size());
  Means gaps(target.channels.count);
  double squares = 0;
  for (size_t feed = 0; feed < run.outputs.size(); ++feed) {
    const Means means = channel_means(target.channels, run.outputs[feed][0]);
    for (size_t c = 0; c < gaps.size(); ++c) {
      const double gap = target.means[feed][c] - means[c];
      gaps[c] += gap / feeds;
      squares += gap * gap / feeds;
    }
  }
  double found = 0;
  for (const double gap : gaps) found += gap * gap;
  const double trust = 1 - (squares - found) / (feeds - 1) / found;
  if (!(trust > 0) || !std::isfinite(found)) return {};
  const Means slopes =
      target.is_activation ? mean_slopes(run, target.channels) : Means(gaps.size(), 1);
  std::vector<float> shifts;
  for (size_t c = 0; c < gaps.size(); ++c) {
    const double steep = std::max(std::abs(slopes[c]), kLeastSlope);
    shifts.push_back(static_cast<float>(trust * gaps[c] * slopes[c] / steep / steep));
  }
  return shifts;
}

/// By the name of the tensor whose means are matched.
std::map<std::string, BiasTarget> find_targets(const Prepared& model, const Graph& quantized,
                                               std::span<const Tensors> feeds) {
  std::map<std::string, const Value*> results;
  for (const Node& node : quantized.nodes()) results[node.output()->name()] = node.output();
  const Channels channels(model.graph);
  std::map<std::string, BiasTarget> targets;
  execute::FloatRunner runner(model.graph);
  for (const auto& [node, bias_add] : model.annotation.layers) {
    const ChannelAxis axis = channels.of(node->output());
    const auto result = results.find((bias_add != nullptr ? bias_add : node)->output()->name());
    if (!axis.axis || result == results.end() || (node->op == "MatMul" && bias_add == nullptr))
      continue;
    const Node* activation = activation_after(result->second);
    if (activation != nullptr && targets.contains(activation->output()->name()))
      activation = nullptr;
    const std::string& name = activation != nullptr ? activation->output()->name() : result->first;
    BiasTarget& target = targets[name] = {node, axis, activation != nullptr};
    runner.watch(name, [&target](const Shape& shape, std::span<const float> values) {
      target.means.push_back(channel_means(target.channels, shape, values));
    });
  }
  for (const Tensors& feed : feeds) runner.run(feed);
  return targets;
}

}  // namespace

void correct_biases(const Prepared& model, const Graph& quantized, const Survey& survey,
                    const Scheme& scheme, FittedLayers& layers) {
  Graph folded = quantized.clone();
  passes::write_out_sizes(folded);
  passes::fold_constant(folded, passes::Dequantize::kFold);
  const auto feeds = execute::feeds_abreast(folded, survey.kept, JudgedFeeds::kMost);
  if (feeds.size() < 2) return;
  const auto targets = find_targets(model, folded, feeds);
  execute::run_node_by_node(folded, feeds, [&](const execute::NodeRun& run) {
    const auto found = targets.find(run.node.output()->name());
    if (found == targets.end()) return;
    const BiasTarget& target = found->second;
    std::vector<float> shifts = find_shifts(target, run);
    if (shifts.empty()) return;
    for (size_t feed = 0; feed < feeds.size(); ++feed) {
      Tensors& outputs = run.outputs[feed];
      outputs =
          target.is_activation
              ? run.engines[feed]->run({shifted(run.inputs[feed][0], target.channels, shifts)})
              : Tensors{shifted(outputs[0], target.channels, shifts)};
    }
    FittedLayer& fitted = layers[target.layer->output()->name()];
    fitted.fingerprint = Filters::of(*target.layer, scheme, layers).fingerprint();
    fitted.bias_shifts = std::move(shifts);
  });
}

}  // namespace quantc::quantization
