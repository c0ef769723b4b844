#include "passes/fold_scale_axis.h"

#include <cmath>

#include "ops/layer.h"
#include "passes/constant_math.h"

namespace quantc::passes {
namespace {

/// A forward fold takes the factors out of a tensor that is later rounded with one scale for all
/// channels. Factors further apart than this would cost the smallest channel too many bits.
constexpr float kMostForwardSpread = 8;

/// A constant input to replace. Edits are gathered first and applied only if the whole fold works.
struct Edit {
  Node* node;
  size_t position;
  Tensor tensor;
};
using Edits = std::vector<Edit>;

/// relu(k * x) is k * relu(x) only for k >= 0.
bool commutes_with(const Node& node, const Tensor& factors) {
  return (node.op == "Relu" || node.op == "LeakyRelu") &&
         std::ranges::all_of(factors.values<float>(), [](float factor) { return factor >= 0; });
}

/// The axes of a layer whose weights and bias are float constants.
std::optional<LayerAxes> foldable_layer(const Node& node) {
  const bool constant = float_constant(node.input(1)) != nullptr &&
                        (node.input(2) == nullptr || float_constant(node.input(2)) != nullptr);
  const bool mixes_groups = node.op == "ConvTranspose" && node.attributes.integer("group", 1) > 1;
  return constant && !mixes_groups ? layer_axes(node) : std::nullopt;
}

Tensor scale_along(const Tensor& weights, size_t axis, const Tensor& factors) {
  Shape shape(weights.shape().size(), 1);
  shape[axis] = static_cast<int64_t>(factors.count());
  return apply_binary("Mul", weights, factors.reshaped(shape));
}

bool absorb_into_outputs(Node& layer, const Tensor& factors, Edits& edits) {
  const auto axes = foldable_layer(layer);
  if (!axes || !varies_only_along(factors.shape(), layer.output()->rank(), axes->output_channels))
    return false;
  edits.push_back(
      {&layer, 1, scale_along(*layer.input(1)->constant(), axes->weight_outputs, factors)});
  if (const Value* bias = layer.input(2)) {
    edits.push_back({&layer, 2,
                     apply_binary("Mul", *bias->constant(),
                                  factors.reshaped({static_cast<int64_t>(factors.count())}))});
  }
  return true;
}

bool absorb_into_inputs(Node& layer, const Tensor& factors, Edits& edits) {
  const auto axes = foldable_layer(layer);
  if (!axes || !varies_only_along(factors.shape(), layer.input(0)->rank(), axes->data_channels))
    return false;
  const Tensor& weights = *layer.input(1)->constant();
  const int64_t groups = layer.attributes.integer("group", 1);
  if (groups == 1 || factors.count() == 1) {
    edits.push_back({&layer, 1, scale_along(weights, axes->weight_inputs, factors)});
    return true;
  }
  const Shape& shape = weights.shape();
  const Tensor scaled = apply_binary("Mul",
                                     weights.reshaped({groups, shape[0] / groups, shape[1],
                                                       element_count(std::span(shape).subspan(2))}),
                                     factors.reshaped({groups, 1, shape[1], 1}));
  edits.push_back({&layer, 1, scaled.reshaped(shape)});
  return true;
}

/// Plans to make `start` come out multiplied by `factors`. Every value on the way has one user, so
/// the walk is over a tree and nothing else sees the change.
bool plan_backward(Value* start, const Tensor& factors, Edits& edits) {
  for (Values pending{start}; !pending.empty();) {
    const Value* value = pending.back();
    pending.pop_back();
    Node* node = value->producer();
    if (node == nullptr || value->only_user() == nullptr || value->shape() != start->shape())
      return false;
    if (commutes_with(*node, factors)) {
      pending.push_back(node->input(0));
    } else if (node->op == "Add" || node->op == "Sub") {
      for (size_t i = 0; i < 2; ++i) {
        if (const Tensor* addend = float_constant(node->input(i))) {
          edits.push_back({node, i, apply_binary("Mul", *addend, factors)});
        } else {
          pending.push_back(node->input(i));
        }
      }
    } else if (!absorb_into_outputs(*node, factors, edits)) {
      return false;
    }
  }
  return true;
}

/// Plans to let all readers of `start` take it without the `factors`.
bool plan_forward(Value* start, const Tensor& factors, Edits& edits) {
  const auto magnitude = [](float factor) { return std::abs(factor); };
  const auto [least, most] = std::ranges::minmax(factors.values<float>(), {}, magnitude);
  if (least == 0 || magnitude(most) > kMostForwardSpread * magnitude(least)) return false;
  for (Values pending{start}; !pending.empty();) {
    const Value* value = pending.back();
    pending.pop_back();
    if (value->is_graph_output() || value->shape() != start->shape()) return false;
    for (Node* user : value->users()) {
      const Tensor* addend = user->op == "Add" ? float_constant(user->input(1)) : nullptr;
      if (addend != nullptr) edits.push_back({user, 1, apply_binary("Div", *addend, factors)});
      if (addend != nullptr || commutes_with(*user, factors)) {
        pending.push_back(user->output());
      } else if (user->input(0) != value || !absorb_into_inputs(*user, factors, edits)) {
        return false;
      }
    }
  }
  return true;
}

/// Constants may be shared, so each edit gets a new one.
void apply_edits(Graph& graph, const Edits& edits) {
  for (const Edit& edit : edits) {
    const Value* old = edit.node->input(edit.position);
    Graph::set_input(
        *edit.node, edit.position,
        graph.add_constant(old != nullptr ? old->name() : edit.node->name + "/bias", edit.tensor));
  }
}

/// The constant of `x op constant`, if it varies along at most one axis and leaves x's shape alone.
const Tensor* channel_constant(const Node& node, std::string_view op) {
  const Tensor* constant = node.op == op ? float_constant(node.input(1)) : nullptr;
  if (constant == nullptr || constant->count() == 0 ||
      node.input(0)->shape() != node.output()->shape())
    return nullptr;
  return std::ranges::count_if(constant->shape(), [](int64_t extent) { return extent != 1; }) <= 1
             ? constant
             : nullptr;
}

bool plan_bias(const Node& add, const Tensor& addend, Edits& edits) {
  Node* layer = add.input(0)->producer();
  if (layer == nullptr || layer->op == "MatMul" || add.input(0)->only_user() == nullptr)
    return false;
  const auto axes = foldable_layer(*layer);
  if (!axes || !varies_only_along(addend.shape(), add.input(0)->rank(), axes->output_channels))
    return false;
  const Tensor bias =
      Tensor::list(per_channel(addend, layer->input(1)->shape()[axes->weight_outputs]));
  const Value* old = layer->input(2);
  edits.push_back({layer, 2, old != nullptr ? apply_binary("Add", *old->constant(), bias) : bias});
  return true;
}

enum class Direction { kBackward, kForward };

bool plan(Node& node, Direction direction, Edits& edits) {
  if (const Tensor* factors = channel_constant(node, "Mul")) {
    return direction == Direction::kBackward ? plan_backward(node.input(0), *factors, edits)
                                             : plan_forward(node.output(), *factors, edits);
  }
  const Tensor* addend = channel_constant(node, "Add");
  return addend != nullptr && !holds_mask(*addend) && plan_bias(node, *addend, edits);
}

}  // namespace

void fold_scale_axis(Graph& graph) {
  for (const Direction direction : {Direction::kBackward, Direction::kForward}) {
    for (Node* node : graph.node_list()) {
      Edits edits;
      if (!plan(*node, direction, edits) || !std::ranges::all_of(edits, all_finite, &Edit::tensor))
        continue;
      apply_edits(graph, edits);
      if (direction == Direction::kBackward) {
        graph.supersede(node->output(), node->input(0));
      } else {
        graph.replace_uses(node->output(), node->input(0));
      }
      Graph::detach(*node);
    }
    graph.remove_unused();
  }
}

}  // namespace quantc::passes
