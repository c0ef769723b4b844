#include "qdq/channel_norm.h"

#include "ops/operator.h"
#include "ops/reduce.h"
#include "ops/trace.h"
#include "passes/constant_math.h"
#include "qdq/patterns.h"

namespace quantc::qdq {
namespace {

/// What `mean` averages over all axes but the first two; else null.
Value* averaged(const Value* mean) {
  if (const Node* pool = produced_by(mean, "GlobalAveragePool")) return pool->input(0);
  const Node* node = produced_by(mean, "ReduceMean");
  if (node == nullptr || mean->rank() < 3 || mean->rank() != node->input(0)->rank()) return nullptr;
  std::vector<bool> spatial(mean->rank(), true);
  spatial[0] = spatial[1] = false;
  return reduced_axes(*node) == spatial ? node->input(0) : nullptr;
}

std::optional<ChannelNorm> spelled_instance_norm(const Node& quotient) {
  const Node* centring = produced_by(quotient.input(0), "Sub");
  const Node* root = produced_by(quotient.input(1), "Sqrt");
  const Node* sum = root != nullptr ? produced_by(root->input(0), "Add") : nullptr;
  const Node* square = sum != nullptr ? produced_by(averaged(sum->input(0)), "Mul") : nullptr;
  if (centring == nullptr || square == nullptr) return std::nullopt;
  const auto epsilon = passes::single_number(sum->input(1));
  Value* image = centring->input(0);
  if (!epsilon || averaged(centring->input(1)) != image ||
      square->inputs() != Values(2, quotient.input(0)) ||
      quotient.output()->rank() != image->rank())
    return std::nullopt;
  return ChannelNorm{image, quotient.output(), image->shape()[1], *epsilon};
}

/// Along one axis of known length, `simplify` has made it this.
std::optional<ChannelNorm> plain_layer_norm(const Node& norm) {
  const Tensor* scale = passes::float_constant(norm.input(1));
  Value* image = norm.input(0);
  if (image->rank() != 3 || norm.outputs().size() != 1 || norm.input(2) != nullptr ||
      scale == nullptr || !passes::all_equal_to(*scale, 1) ||
      (norm.attributes.integer("axis", -1) + 3) % 3 != 2)
    return std::nullopt;
  return ChannelNorm{image, norm.output(), image->shape()[1],
                     norm.attributes.real("epsilon", 1e-5F)};
}

/// Its rows are then channels, and no tokens.
bool comes_from_a_convolution(const Value* value) {
  for (const Node* node = value->producer(); node != nullptr; node = node->input(0)->producer()) {
    if (node->op == "Conv" || node->op == "ConvTranspose") return true;
    const bool keeps_axes = operator_of(*node).is_pointwise || node->op == "Concat" ||
                            node->op == "Resize" || node->op.ends_with("Pool") ||
                            node->op.ends_with("uantizeLinear");
    if (!keeps_axes) break;
  }
  return false;
}

}  // namespace

std::optional<ChannelNorm> channel_norm_at(const Node& node) {
  std::optional<ChannelNorm> norm = node.op == "Div"                  ? spelled_instance_norm(node)
                                    : node.op == "LayerNormalization" ? plain_layer_norm(node)
                                                                      : std::nullopt;
  if (!norm || norm->groups < 1 || norm->image->type.count() == 0) return std::nullopt;
  // A GroupNorm is an InstanceNorm between two reshapes.
  const Node* grouping = produced_by(norm->image, "Reshape");
  const Node* back = norm->result->only_user();
  if (grouping != nullptr && back != nullptr && back->op == "Reshape") {
    Value* whole = grouping->input(0);
    if (whole->rank() >= 3 && whole->shape()[1] > 0 && whole->shape()[1] % norm->groups == 0 &&
        dims_of(whole)[0] == dims_of(norm->image)[0] && dims_of(whole) == dims_of(back->output()))
      norm = {whole, back->output(), norm->groups, norm->epsilon};
  }
  return node.op == "Div" || comes_from_a_convolution(norm->image) ? norm : std::nullopt;
}

}  // namespace quantc::qdq
