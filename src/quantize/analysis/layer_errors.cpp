#include "quantize/analysis/layer_errors.h"

#include <deque>
#include <numeric>

#include "execute/float_runner.h"
#include "ops/builder.h"
#include "ops/layer.h"
#include "ops/operator.h"
#include "passes/bind_shapes.h"
#include "qdq/patterns.h"
#include "quantize/analysis/dynamic_layers.h"

namespace quantc::quantization {
namespace {

struct LayerPair {
  Node* exact;
  const Node* rounded;
};

/// ONNX Runtime's QOperator form adds "_quant" to names. Layers that share one pair off in order.
std::vector<LayerPair> pair_layers(Graph& exact, const Graph& rounded) {
  std::map<std::string, std::deque<Node*>> by_name;
  for (Node* node : exact.node_list()) {
    if (operator_of(*node).depth != nullptr) by_name[node->name].push_back(node);
  }
  std::vector<LayerPair> pairs;
  for (const Node& node : rounded.nodes()) {
    if (operator_of(node).depth == nullptr) continue;
    const bool is_known = by_name.contains(node.name);
    auto& same_name =
        by_name[is_known ? node.name : node.name.substr(0, node.name.rfind("_quant"))];
    if (same_name.empty()) continue;
    Node* own = same_name.front();
    same_name.pop_front();
    const auto is_rounded = [&](size_t i) {
      return may_equal(node.input(i)->shape(), own->input(i)->shape()) &&
             (qdq::is_stored(node.input(i)) ||
              produced_by(node.input(i), "DequantizeLinear") != nullptr);
    };
    if (own->op == node.op && may_equal(own->output()->shape(), node.output()->shape()) &&
        is_rounded(0) && is_rounded(1) && node.input(1)->constant() == nullptr &&
        (node.input(2) == nullptr || qdq::is_stored(node.input(2))))
      pairs.push_back({own, &node});
  }
  return pairs;
}

const Node* bias_node_of(const Node& layer) {
  const auto axes = layer.op == "MatMul" ? layer_axes(layer) : std::nullopt;
  return axes ? qdq::bias_add_after(layer.output(), axes->output_channels) : nullptr;
}

/// The two layers' results, with their biases if both have one.
std::pair<Value*, Value*> results_of(const LayerPair& pair) {
  const Node* exact = bias_node_of(*pair.exact);
  const Node* rounded = bias_node_of(*pair.rounded);
  if (exact != nullptr && rounded != nullptr) return {exact->output(), rounded->output()};
  return {pair.exact->output(), pair.rounded->output()};
}

/// Adds the rounded layer to the float graph, where it reads the float layer's data.
Value* add_alone(Graph& graph, const LayerPair& pair, const Value* rounded_result) {
  Builder build(graph, "alone");
  const auto copied = [&](const Value* stored) {
    return stored != nullptr ? build.constant(qdq::stored_tensor(stored).value()) : nullptr;
  };
  Values inputs;
  for (const Value* input : pair.rounded->inputs()) {
    if (input == nullptr || qdq::is_stored(input)) {
      inputs.push_back(copied(input));
      continue;
    }
    if (inputs.size() > 2) {  // a recurrent layer's state
      inputs.push_back(pair.exact->input(inputs.size()));
      continue;
    }
    const Node& qparams = *input->producer();
    if (!qdq::is_stored(qparams.input(1))) {
      inputs.push_back(build.add(
          "DequantizeLinear",
          build.add_with_results(3, "DynamicQuantizeLinear", {pair.exact->input(inputs.size())})));
      continue;
    }
    Values terms{pair.exact->input(inputs.size()), copied(qparams.input(1)),
                 copied(qparams.input(2))};
    terms[0] = build.add("QuantizeLinear", terms, qparams.attributes);
    inputs.push_back(build.add("DequantizeLinear", terms, qparams.attributes));
  }
  Value* result = build.add(pair.rounded->op, inputs, pair.rounded->attributes);
  if (rounded_result == pair.rounded->output()) return result;
  return build.add(
      "Add", {result, copied(other_input(*rounded_result->producer(), pair.rounded->output()))});
}

/// Lets `reader` have an operand as it was ahead of its rounding, and of any that it only passed
/// through.
void take_unrounded(Node& reader, size_t position) {
  for (std::vector<std::pair<Node*, size_t>> pending{{&reader, position}}; !pending.empty();) {
    const auto [node, input] = pending.back();
    pending.pop_back();
    const Node* dequantize = produced_by(node->input(input), "DequantizeLinear");
    const Node* quantize = dequantize != nullptr ? dequantize->input(0)->producer() : nullptr;
    if (quantize == nullptr || !quantize->op.ends_with("QuantizeLinear")) continue;
    const bool is_only_reader =
        node->input(input)->only_user() != nullptr && quantize->input(0)->only_user() != nullptr;
    Graph::set_input(*node, input, quantize->input(0));
    Node* before = quantize->input(0)->producer();
    if (!is_only_reader || before == nullptr) continue;
    const size_t moved = before->op == "Concat"            ? before->inputs().size()
                         : qdq::only_moves_values(*before) ? 1
                                                           : 0;
    for (size_t i = 0; i < moved; ++i) pending.emplace_back(before, i);
  }
}

/// The quantized graph with that one layer as the float graph has it.
Graph without_rounding(const Graph& quantized, const LayerPair& pair) {
  Graph graph = quantized.clone();
  const auto restore = [&](const Node& rounded, const Node& exact) {
    const std::vector<Node*> nodes = graph.node_list();
    Node& own = **std::ranges::find(nodes, rounded.output()->name(),
                                    [](const Node* node) { return node->output()->name(); });
    for (size_t i = 0; i < own.inputs().size(); ++i) {
      if (own.input(i) == nullptr) continue;
      if (!qdq::is_stored(own.input(i)))
        take_unrounded(own, i);
      else if (exact.input(i) == nullptr)
        Graph::set_input(own, i, nullptr);
      else if (const auto stored = qdq::stored_tensor(exact.input(i)))
        Graph::set_input(own, i, graph.add_constant("exact", *stored));
    }
  };
  const auto [wanted, got] = results_of(pair);
  restore(*pair.rounded, *pair.exact);
  if (got != pair.rounded->output()) restore(*got->producer(), *wanted->producer());
  graph.remove_unused();
  return graph;
}

/// `layers` come with estimates, which are rough. The costliest get what `measure` gives for their
/// position, and the others share what is left.
void settle_shares(std::vector<MeasuredLayer>& layers,
                   const std::function<double(size_t)>& measure) {
  constexpr size_t kSure = 5;
  constexpr size_t kMostMeasured = 12;
  std::set<size_t> measured;
  const auto is_open = [&](const MeasuredLayer& layer) {
    return !measured.contains(layer.error.position);
  };
  for (double left = 100;;) {
    std::ranges::stable_sort(layers, {}, [](const MeasuredLayer& layer) {
      return std::pair(-layer.error.share_percent, layer.error.own_db);
    });
    const auto next = std::ranges::find_if(layers, is_open);
    if (next == layers.end() || std::cmp_greater_equal(next - layers.begin(), kSure) ||
        measured.size() == kMostMeasured)
      return;
    measured.insert(next->error.position);
    left -= next->error.share_percent = measure(next->error.position);
    double estimated = 0;
    for (const MeasuredLayer& layer : layers)
      estimated += is_open(layer) ? layer.error.share_percent : 0;
    for (MeasuredLayer& layer : layers) {
      if (is_open(layer) && estimated > 0)
        layer.error.share_percent *= std::max(left, 1.0) / estimated;
    }
  }
}

struct Tally {
  std::string tensor;
  execute::SignalToNoise own = {};
  execute::SignalToNoise accumulated = {};
  double cost = 0;
};

double cost_of(const Tensor& exact, const Tensor& alone, const ChannelAxis& channels,
               const std::vector<double>& sensitivities) {
  const auto wanted = exact.values<float>();
  const auto got = alone.values<float>();
  const std::vector<double> noise = channel_sums(channels, exact.shape(), [&](size_t i) {
    const double error = got[i] - wanted[i];
    return std::isfinite(error) ? error * error : 0;
  });
  return std::inner_product(sensitivities.begin(), sensitivities.end(), noise.begin(), 0.0) *
         static_cast<double>(channels.count) / static_cast<double>(std::max<size_t>(1, got.size()));
}

}  // namespace

std::vector<MeasuredLayer> measure_layers(const Graph& rescaled, const Graph& quantized,
                                          std::span<const Tensors> feeds) {
  Graph exact = rescaled.clone();
  Graph rounded = quantized.clone();
  passes::write_out_sizes(exact);
  passes::write_out_sizes(rounded);
  spell_out_dynamic_layers(exact, rounded);
  const std::vector<LayerPair> pairs = pair_layers(exact, rounded);
  if (pairs.empty()) return {};
  const Channels channels(exact);
  JudgedFeeds judged{{feeds.begin(), feeds.end()}};
  const Judge judge = judge_for(exact, judged);
  Sensitivities sensitivities = estimate_sensitivities(exact, channels, judge, feeds);
  const Graph whole = rounded.clone();
  const AxisSizes sizes = passes::axis_sizes(exact, shapes_of(feeds[0]));

  const size_t exact_outputs = exact.outputs().size();
  const size_t rounded_outputs = rounded.outputs().size();
  std::vector<MeasuredLayer> layers;
  std::vector<Tally> tallies;
  for (const LayerPair& pair : pairs) {
    const Node& node = *pair.exact;
    const auto [wanted, got] = results_of(pair);
    layers.push_back({{node.name, node.op},
                      node.output()->name(),
                      node.input(0)->name(),
                      layer_shape(node, sizes)});
    tallies.push_back({wanted->name()});
    exact.add_output("exact", wanted);
    exact.add_output("alone", add_alone(exact, pair, got));
    rounded.add_output("rounded", got);
  }
  execute::FloatRunner exact_runner(exact);
  execute::FloatRunner rounded_runner(rounded);
  double total = 0;
  for (const Tensors& feed : feeds) {
    const Tensors twos = exact_runner.run(feed);
    const Tensors ones = rounded_runner.run(feed);
    for (size_t i = 0; i < tallies.size(); ++i) {
      Tally& tally = tallies[i];
      const Tensor& wanted = twos[exact_outputs + 2 * i];
      const Tensor& alone = twos[exact_outputs + 2 * i + 1];
      tally.own.add(wanted.values<float>(), alone.values<float>());
      // After a choice among boxes, the two may not have the same ones.
      if (const Tensor& got = ones[rounded_outputs + i]; got.shape() == wanted.shape())
        tally.accumulated.add(wanted.values<float>(), got.values<float>());
      const double cost =
          cost_of(wanted, alone, channels.of(tally.tensor), sensitivities[tally.tensor]);
      tally.cost += cost;
      total += cost;
    }
  }
  for (size_t i = 0; i < layers.size(); ++i) {
    LayerError& error = layers[i].error;
    error.position = i;
    error.own_db = tallies[i].own.decibels();
    error.accumulated_db = tallies[i].accumulated.decibels();
    error.share_percent = total > 0 && std::isfinite(total) ? 100 * tallies[i].cost / total : 0;
  }
  const double with_all = score_of(whole.clone(), judge, judged).mean_square;
  settle_shares(layers, [&](size_t i) {
    const double share =
        1 - score_of(without_rounding(whole, pairs[i]), judge, judged).mean_square / with_all;
    return share > 0 ? 100 * share : 0;
  });
  return layers;
}

}  // namespace quantc::quantization
