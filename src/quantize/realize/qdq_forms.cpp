#include "quantize/realize/qdq_forms.h"

#include <algorithm>

#include "ops/layer.h"
#include "quantize/patterns.h"

namespace quantc {
namespace {

/// With terms below this, no epilogue overflows on the way, so it never meets a NaN.
constexpr double kLargestTerm = 0x1p64;

}  // namespace

std::optional<Quantization> grid_with_one_zero_point(const Node& node) {
  const DType dtype = (node.op == "QuantizeLinear" ? node.output() : node.input(0))->dtype();
  const Tensor* scale = node.input(1)->constant();
  const Value* zero_point = node.input(2);
  if (!is_8bit(dtype) || scale == nullptr || scale->count() == 0 ||
      (zero_point != nullptr && zero_point->constant() == nullptr))
    return std::nullopt;
  const std::vector<int> zeros =
      zero_point != nullptr ? zero_point->constant()->as_vector<int>() : std::vector{0};
  if (std::ranges::count(zeros, zeros[0]) != std::ssize(zeros)) return std::nullopt;
  return Quantization{dtype, scale->values<float>()[0], zeros[0]};
}

std::optional<Quantization> per_tensor_grid(const Node& node) {
  return node.input(1)->type.count() == 1 ? grid_with_one_zero_point(node) : std::nullopt;
}

std::optional<Codes> codes_behind(const Value* value) {
  const Node* dequantize = produced_by(value, "DequantizeLinear");
  const auto grid = dequantize != nullptr ? per_tensor_grid(*dequantize) : std::nullopt;
  return grid ? std::optional(Codes{dequantize->input(0), *grid}) : std::nullopt;
}

bool Affine::absorb(Node& node, size_t axis) {
  const auto step = affine_step(node);
  if (!step || step->axis.value_or(axis) != axis) return false;
  const std::vector<float> constants = per_channel(step->constant, std::ssize(factors));
  const bool negates = node.op == "Sub" && node.input(1) == step->operand;
  for (size_t i = 0; i < factors.size(); ++i) {
    const double factor = node.op == "Mul" ? constants[i] : negates ? -1 : 1;
    factors[i] *= factor;
    addends[i] *= factor;
    if (node.op != "Mul") addends[i] += node.op == "Sub" && !negates ? -constants[i] : constants[i];
  }
  last = &node;
  return true;
}

void Affine::follow(size_t axis) {
  for (Node* user = last->output()->only_user(); user != nullptr && absorb(*user, axis);)
    user = last->output()->only_user();
}

std::optional<std::vector<float>> Ending::in_steps(const std::vector<double>& values) const {
  std::vector<float> steps;
  for (const double value : values) {
    if (!(std::abs(value / scale) < kLargestTerm)) return std::nullopt;
    steps.push_back(static_cast<float>(value / scale));
  }
  return steps;
}

ClampBounds in_sequence(ClampBounds first, ClampBounds second) {
  return {std::clamp(first.low, second.low, second.high),
          std::clamp(first.high, second.low, second.high)};
}

OutputFormat quantized_format(const Quantization& grid, ClampBounds bounds) {
  const IntegerRange codes = range_of_8bit(grid.dtype);
  const auto steps = [&](float bound) {
    return std::clamp(std::rint(bound / grid.scale),
                      static_cast<float>(codes.low - grid.zero_point),
                      static_cast<float>(codes.high - grid.zero_point));
  };
  return {grid.dtype, grid.zero_point, steps(bounds.low), steps(bounds.high)};
}

Ending follow_to_end(Node& node, Absorb absorb) {
  Node* last = &node;
  const auto next = [&]() -> Node* {
    Node* user = last->output()->only_user();
    return user != nullptr && user->input(0) == last->output() ? user : nullptr;
  };
  ActivationFunction activation;
  if (next() != nullptr && absorb != Absorb::kNoActivation)
    activation = activation_of(*next()).value_or(activation);
  if (!activation.is_none()) last = next();

  ClampBounds reach{-INFINITY, INFINITY};
  while (const auto bounds = next() != nullptr ? clamp_bounds(*next()) : std::nullopt) {
    reach = in_sequence(reach, *bounds);
    last = next();
  }
  const bool rounds =
      absorb != Absorb::kNoRounding && next() != nullptr && next()->op == "QuantizeLinear";
  const auto grid = rounds ? per_tensor_grid(*next()) : std::nullopt;
  if (!grid || 1 / double{grid->scale} >= kLargestTerm)
    return {last, 1, {DType::kF32, 0, reach.low, reach.high, activation}};

  Ending ending{next(), grid->scale, quantized_format(*grid, reach)};
  if (!activation.is_none()) {
    ending.format.activation = activation;
    ending.format.gain = 1 / std::exchange(ending.scale, 1);
  }
  return ending;
}

}  // namespace quantc
