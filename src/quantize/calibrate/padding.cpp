#include "quantize/calibrate/padding.h"

#include <cstring>
#include <unordered_set>

#include "execute/float_runner.h"
#include "ir/axis_limits.h"
#include "ops/fold.h"
#include "ops/shape_rules.h"
#include "passes/bind_shapes.h"

namespace quantc::quantization {
namespace {

/// The input of the first Softmax that `input` reaches through no layer and no table, and where it
/// has met a layer's result.
const Value* masked_scores(const Graph& graph, const Value* input) {
  std::unordered_set<const Value*> from_mask{input};
  std::unordered_set<const Value*> from_layer;
  for (const Node& node : graph.nodes()) {
    if (node.op == "Softmax" && from_mask.contains(node.input(0)) &&
        from_layer.contains(node.input(0)))
      return node.input(0);
    const bool is_layer = operator_of(node).depth != nullptr;
    for (size_t i = 0; i < node.inputs().size() && node.op != "Shape"; ++i) {
      if (is_layer || from_layer.contains(node.input(i))) from_layer.insert(node.output());
      if (!is_layer && from_mask.contains(node.input(i)) && (node.op != "Gather" || i == 0))
        from_mask.insert(node.output());
    }
  }
  return nullptr;
}

bool holds_only_bits(const Tensor& tensor) {
  return std::ranges::all_of(tensor.as_vector<float>(),
                             [](float value) { return value == 0 || value == 1; });
}

/// Most masks have 1 for what counts, but PyTorch's padding masks have it for what does not.
bool ones_hide(const Graph& graph, const Value* scores, size_t mask, Tensors feed) {
  constexpr float kHidden = -1000;
  feed[mask] = Tensor::from_integers(feed[mask].type(), Ints(feed[mask].count(), 1));
  bool hides = false;
  execute::FloatRunner runner(graph);
  runner.watch(scores->name(), [&](const Shape&, std::span<const float> values) {
    hides = std::ranges::none_of(values, [](float value) { return value > kHidden; });
  });
  runner.run(feed);
  return hides;
}

/// Gives each hidden position the inputs of a visible one of its sample. The mask still hides it.
void overwrite_padding(Tensors& feed, size_t mask, float padding) {
  const Shape shape = feed[mask].shape();
  const std::vector<float> bits = feed[mask].as_vector<float>();
  const size_t length = bits.size() / shape[0];
  for (size_t index = 0; index < feed.size(); ++index) {
    const Shape own = feed[index].shape();
    if (index == mask || std::ranges::mismatch(shape, own).in1 != shape.end()) continue;
    Tensor copy(feed[index].type());
    const size_t bytes = copy.type().bytes() / bits.size();
    const char* from = feed[index].bytes().data();
    for (size_t first = 0; first < bits.size(); first += length) {
      std::vector<size_t> visible;
      for (size_t at = first; at < first + length; ++at) {
        if (bits[at] != padding) visible.push_back(at);
      }
      for (size_t at = first; at < first + length; ++at) {
        const size_t source =
            bits[at] != padding || visible.empty() ? at : visible[at % visible.size()];
        std::memcpy(static_cast<char*>(copy.data()) + at * bytes, from + source * bytes, bytes);
      }
    }
    feed[index] = copy;
  }
}

/// With the conditions on its shapes, and these sizes as the usual ones.
std::shared_ptr<const Graph> with_conditions(const Graph& graph, const std::vector<Shape>& shapes) {
  auto open = std::make_shared<Graph>(graph.clone());
  try {
    open->open.conditions = conditions_of(graph);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    return nullptr;
  }
  for (const auto& [name, size] : passes::axis_sizes(graph, shapes))
    open->open.axes.push_back({name, size});
  return open;
}

struct Cutter {
  size_t mask;
  float padding;
  std::vector<Dims> dims;  ///< Of each input, in the one form of those that must be equal.
  std::shared_ptr<const Graph> graph;  ///< Null if nothing says which lengths it takes.

  /// Along `axis`, from where the last sample of the batch starts to where the first ends.
  kernels::Range unpadded(const Tensor& bits, size_t axis) const {
    const Shape& shape = bits.shape();
    const std::vector<float> values = bits.as_vector<float>();
    const size_t sample = values.size() / shape[0];
    const int run = extent_of(shape, axis + 1, shape.size());
    kernels::Range all{0, INT32_MAX};
    for (size_t first = 0; first < values.size(); first += sample) {
      kernels::Range own{INT32_MAX, 0};
      for (size_t i = 0; i < sample; ++i) {
        const auto at = static_cast<int>(i / run % shape[axis]);
        if (values[first + i] != padding)
          own = {std::min(own.begin, at), std::max(own.end, at + 1)};
      }
      all = {std::max(all.begin, own.begin), std::min(all.end, own.end)};
    }
    return all;
  }

  void operator()(Tensors& feed) const {
    if (!holds_only_bits(feed[mask])) return;
    if (graph) cut_off(feed);
    overwrite_padding(feed, mask, padding);
  }

  void cut_off(Tensors& feed) const {
    Tensors cut = feed;
    for (size_t axis = 1; axis < dims[mask].size(); ++axis) {
      const kernels::Range kept = unpadded(feed[mask], axis);
      for (size_t i = 0; i < cut.size() && kept.begin < kept.end && !dims[mask][axis].is_known();
           ++i) {
        for (int64_t own = 0; own < std::ssize(dims[i]); ++own) {
          if (dims[i][own] != dims[mask][axis] || cut[i].shape()[own] != feed[mask].shape()[axis])
            continue;
          cut[i] = evaluate_once("Slice", {cut[i], Tensor::list(Ints{kept.begin}),
                                           Tensor::list(Ints{kept.end}), Tensor::list(Ints{own})});
        }
      }
    }
    if (ShapeCheck(graph->open).failure(passes::axis_sizes(*graph, shapes_of(cut))) == nullptr)
      feed = std::move(cut);
  }
};

}  // namespace

void cut_off_padding(const Graph& graph, CalibrationData& data) {
  for (size_t mask = 0; mask < graph.inputs().size() && data.data.holds_tensors(); ++mask) {
    const Value* input = graph.inputs()[mask].value;
    const Value* scores = input->rank() > 1 ? masked_scores(graph, input) : nullptr;
    if (scores == nullptr) continue;
    const Tensors feed = data::Feeder(data.data, data.format, 1, 1).next().value().inputs;
    if (!holds_only_bits(feed[mask])) continue;
    const auto open = with_conditions(graph, shapes_of(feed));
    Cutter cutter{mask, ones_hide(graph, scores, mask, feed) ? 1.0F : 0.0F, {}, open};
    for (const Port& port : graph.inputs()) {
      for (Dim& dim : cutter.dims.emplace_back(dims_of(port.value)))
        dim = open ? open->open.conditions.canonical(dim) : dim;
    }
    data.format.adjust = std::move(cutter);
    return;
  }
}

}  // namespace quantc::quantization
