// Exporters spell one activation in many ways: x * relu6(x + 3) / 6, (x / 6) * clip(x + 3), and so
// on. So rather than match each spelling, this evaluates a run of pointwise nodes, and compares the
// curve with those of the activations that have a node of their own.

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "ops/activation.h"
#include "ops/fold.h"
#include "ops/operator.h"
#include "passes/constant_math.h"
#include "passes/simplify_rules.h"

namespace quantc::passes {
namespace {

constexpr size_t kMostSpellingNodes = 12;

bool is_linear(const Node& node) {
  const bool scales =
      (node.op == "Mul" || node.op == "Div") && node.input(1)->constant() != nullptr;
  return scales || node.op == "Add" || node.op == "Sub" || node.op == "Neg";
}

/// Only functions without jumps, whose curves a grid of samples can tell apart.
bool may_spell(const Node& node) {
  constexpr std::array<std::string_view, 18> kOperators{
      "Abs", "Add", "Clip",  "Div", "Erf",        "Exp",  "HardSigmoid", "Max", "Min",
      "Mul", "Neg", "PRelu", "Pow", "Reciprocal", "Relu", "Sigmoid",     "Sub", "Tanh"};
  return std::ranges::count(kOperators, node.op) > 0 && operator_of(node).kernel != nullptr &&
         node.output()->dtype() == DType::kF32 &&
         std::ranges::all_of(node.inputs(), [&](const Value* input) {
           if (input == nullptr || input->constant() == nullptr)
             return input == nullptr || input->shape() == node.output()->shape();
           return input->type.count() == 1;
         });
}

Value* first_varying_input(const Node& node) {
  const auto found = std::ranges::find_if(node.inputs(), [](const Value* input) {
    return input != nullptr && input->constant() == nullptr;
  });
  return found != node.inputs().end() ? *found : nullptr;
}

/// Lists the nodes from `x` to `value` in order. False if anything else feeds them.
// NOLINTNEXTLINE(misc-no-recursion): at most kMostSpellingNodes deep
bool collect_spelling(const Value* value, const Value* x, std::vector<const Node*>& nodes,
                      size_t depth = 0) {
  if (value == nullptr || value == x || value->constant() != nullptr) return true;
  const Node* node = value->producer();
  if (std::ranges::count(nodes, node) > 0) return true;
  if (node == nullptr || depth + nodes.size() >= kMostSpellingNodes || !may_spell(*node))
    return false;
  for (const Value* input : node->inputs()) {
    if (!collect_spelling(input, x, nodes, depth + 1)) return false;
  }
  nodes.push_back(node);
  return true;
}

/// A fine grid near zero, a coarse one far out, and the constants, where a curve may have a corner.
/// The first four serve to guess parameters from.
Tensor sample_points(const std::vector<const Node*>& nodes) {
  std::vector<float> points{-1e30F, 1e30F, -1, 0};
  std::vector<float> sizes;
  for (int i = 1; i <= 128; ++i) sizes.push_back(static_cast<float>(i) / 16);
  for (int exponent = 4; exponent < 40; ++exponent) sizes.push_back(std::ldexp(1.0F, exponent));
  for (const Node* node : nodes) {
    for (const Value* input : node->inputs()) {
      if (const auto number = single_number(input); number && std::abs(*number) < 1e30F)
        sizes.push_back(*number);
    }
  }
  for (const float size : sizes) points.insert(points.end(), {size, -size});
  return Tensor::list(points);
}

Tensor curve_of(const std::vector<const Node*>& nodes, const Value* x, const Tensor& points) {
  std::unordered_map<const Value*, std::optional<Tensor>> known{{x, points}, {nullptr, {}}};
  for (const Node* node : nodes) {
    std::vector<std::optional<Tensor>> operands;
    for (const Value* input : node->inputs())
      operands.push_back(known.contains(input) ? known.at(input) : *input->constant());
    known[node->output()] = apply_pointwise(*node, operands);
  }
  return known.at(nodes.back()->output()).value();
}

struct Candidate {
  std::string op;
  Attributes attributes = {};
  Tensors bounds = {};
};

std::vector<Candidate> candidates_for(std::span<const float> curve,
                                      const std::vector<const Node*>& nodes) {
  const float at_minus_one = curve[2];
  const float at_zero = curve[3];
  const auto bound = [](float value) {
    return Tensor::scalar(std::abs(value) == 1e30F ? value * INFINITY : value);
  };
  std::vector<Candidate> candidates{
      {"Relu"},
      {"Clip", {}, {bound(curve[0]), bound(curve[1])}},
      {"LeakyRelu", {{"alpha", -at_minus_one}}},
      {"Sigmoid"},
      {"HardSigmoid", {{"alpha", at_zero - at_minus_one}, {"beta", at_zero}}},
      {"HardSwish"},
      {"Swish"},
      {"Gelu"},
      {"Gelu", {{"approximate", std::string("tanh")}}}};
  for (const Node* node : nodes) {
    if (const auto factor = node->op == "Mul" ? single_number(node->input(1)) : std::nullopt)
      candidates.push_back({"Swish", {{"alpha", *factor}}});
  }
  return candidates;
}

/// Close enough for constants that were rounded to float16, or written with four digits.
bool same_curve(const Tensor& a, const Tensor& b, const Tensor& points, bool has_corners_only) {
  const float tolerance = has_corners_only ? 1e-6F : 1e-4F;
  for (size_t i = 0; i < a.count(); ++i) {
    const float x = a.values<float>()[i];
    const float y = b.values<float>()[i];
    const float size = std::max(std::abs(y), std::min(1.0F, std::abs(points.values<float>()[i])));
    if (!std::isfinite(y) || std::abs(x - y) > tolerance * size) return false;
  }
  return true;
}

Value* recognise(Builder& build, const std::vector<const Node*>& nodes, Value* x) {
  const Tensor points = sample_points(nodes);
  const Tensor curve = curve_of(nodes, x, points);
  if (!all_finite(curve)) return nullptr;
  for (const auto& [op, attributes, bounds] : candidates_for(curve.values<float>(), nodes)) {
    Tensors operands{points};
    operands.insert(operands.end(), bounds.begin(), bounds.end());
    if (!same_curve(curve, evaluate_once(op, operands, attributes), points,
                    op.ends_with("Relu") || op == "Clip"))
      continue;
    Values inputs{x};
    for (const Tensor& bound : bounds) inputs.push_back(build.constant(bound));
    return build.add(op, inputs, attributes);
  }
  return nullptr;
}

}  // namespace

Value* simplify_activation(Builder& build, const Node& node) {
  if (!may_spell(node)) return nullptr;
  const bool is_other_name = node.op == "Max" || node.op == "Min" || node.op == "PRelu";
  // The function's argument lies on every path back, and so on this one.
  Value* x = first_varying_input(node);
  for (size_t steps = 0; x != nullptr && steps < kMostSpellingNodes; ++steps) {
    std::vector<const Node*> nodes;
    if (collect_spelling(node.output(), x, nodes) && (nodes.size() > 1 || is_other_name) &&
        !std::ranges::all_of(nodes, [](const Node* step) { return is_linear(*step); })) {
      if (Value* result = recognise(build, nodes, x)) return result;
    }
    x = x->producer() != nullptr && may_spell(*x->producer()) ? first_varying_input(*x->producer())
                                                              : nullptr;
  }
  return nullptr;
}

}  // namespace quantc::passes
