#include "quantize/integer_forms.h"

#include <algorithm>

#include "ops/activation.h"
#include "ops/clamp.h"
#include "ops/layer.h"
#include "ops/operator.h"
#include "passes/constant_math.h"
#include "quantize/patterns.h"

namespace quantc {
namespace {

/// What an epilogue can still absorb, in the order in which it applies them.
enum class Room { kFactor, kAffine, kAffineAndResidual, kActivation, kGains, kClamp, kNothing };

struct OpenResult {
  Room room;
  size_t axis = 0;  ///< Of the channels.
  bool of_layer = false;
};

bool is_product(const Node& node) {
  return node.op == "MatMul" && std::ranges::all_of(node.inputs(), [](const Value* factor) {
           return factor->constant() == nullptr && factor->rank() >= 2;
         });
}

Values varying_inputs(const Node& node) {
  Values inputs;
  std::ranges::copy_if(node.inputs(), std::back_inserter(inputs),
                       [](const Value* input) { return input != nullptr && !is_stored(input); });
  return inputs;
}

bool feeds_layer_norm(const Value* value) {
  for (std::vector<const Value*> pending{value}; !pending.empty();) {
    const Value* next = pending.back();
    pending.pop_back();
    for (const Node* user : next->users()) {
      if (user->input(0) != next) continue;
      if (user->op == "LayerNormalization") return true;
      if (passes_codes_through(*user)) pending.push_back(user->output());
    }
  }
  return false;
}

class FormFinder {
 public:
  explicit FormFinder(const Scheme& scheme) : scheme_(scheme) {}

  IntegerForms run(const std::vector<Node*>& nodes,
                   const std::unordered_set<const Node*>& excluded) && {
    for (const Node* node : nodes) {
      if (!excluded.contains(node) && is_weighted_layer(*node))
        layer_inputs_.insert(node->input(0));
    }
    for (Node* node : nodes) {
      size_t depth = 0;
      for (const Value* input : node->inputs()) depth = std::max(depth, depths_[input]);
      for (const Value* output : node->outputs())
        depths_[output] = depth + (operator_of(*node).depth != nullptr ? 1 : 0);
      if (!excluded.contains(node) && node->output()->dtype() == DType::kF32) visit(*node);
    }
    return std::move(forms_);
  }

 private:
  void visit(Node& node) {
    if (is_weighted_layer(node)) {
      const Room room = node.op == "ConvTranspose" || !scheme_.runtime.fuses_residuals
                            ? Room::kAffine
                            : Room::kAffineAndResidual;
      accept(node, {{node.input(0)}, {}, true},
             OpenResult{room, layer_axes(node).value().output_channels, true});
      forms_.layer_results[node.output()] = &node;
    } else if (is_product(node) && scheme_.runtime.multiplies_activations) {
      accept(node, {node.inputs(), {}, true}, OpenResult{Room::kFactor});
    } else if (node.op == "Add" && varying_inputs(node).size() == 2 &&
               feeds_layer_norm(node.output())) {
      forms_.stream_adds.push_back(&node);
    } else if (!join_epilogue(node) && !join_as_residual(node) && !join_table(node)) {
      start_kernel(node);
    }
  }

  void accept(const Node& node, IntegerForm form, std::optional<OpenResult> open = {}) {
    forms_.by_node[&node] = std::move(form);
    if (open && node.output()->only_user() != nullptr) open_[node.output()] = *open;
  }

  bool extend(const Node& node, Value* result, OpenResult open, Values rounded = {}) {
    if (const auto layer = forms_.layer_results.extract(result))
      forms_.layer_results[node.output()] = layer.mapped();
    accept(node, {std::move(rounded), {result}, forms_.by_node.at(result->producer()).always},
           open);
    return true;
  }

  bool join_epilogue(const Node& node) {
    const Values inputs = varying_inputs(node);
    if (inputs.size() != 1 || !open_.contains(inputs[0])) return false;
    const OpenResult open = open_.at(inputs[0]);
    if (open.room == Room::kNothing) return false;
    if (open.room == Room::kGains && applies_channel_gains(node, open.axis))
      return extend(node, inputs[0], {Room::kNothing});
    const bool clamps = clamp_bounds(node).has_value();
    if (clamps ||
        (open.room < Room::kGains && activation_of(node) && scheme_.fuses_activations())) {
      // A clamp's gains go into the multipliers, which a residual does not pass through.
      const bool gains = open.of_layer && scheme_.runtime.fuses_gains &&
                         takes_channel_gains(node) &&
                         open.room < (clamps ? Room::kActivation : Room::kGains);
      if (gains) forms_.open_to_gains.insert(node.output());
      return extend(node, inputs[0], {gains ? Room::kGains : Room::kClamp, open.axis});
    }
    const auto step = affine_step(node);
    if (!step || open.room > Room::kAffineAndResidual) return false;
    const bool fits = open.room == Room::kFactor ? node.op == "Mul" && !step->axis
                                                 : step->axis.value_or(open.axis) == open.axis;
    return fits && extend(node, inputs[0], open);
  }

  /// Where two layers meet in an Add, the one at the end of the longer path takes it, so that the
  /// order of the operands does not matter. The other's result becomes the 8-bit residual.
  bool join_as_residual(const Node& node) {
    Values operands = node.inputs();
    std::ranges::stable_sort(operands, std::greater(),
                             [&](const Value* value) { return depths_[value]; });
    const auto taker = std::ranges::find_if(operands, [&](const Value* result) {
      return open_.contains(result) && open_.at(result).room == Room::kAffineAndResidual &&
             residual_add_after(result) == &node && may_round(other_input(node, result));
    });
    return taker != operands.end() &&
           extend(node, *taker, {Room::kActivation, open_.at(*taker).axis, true},
                  {other_input(node, *taker)});
  }

  bool join_table(const Node& node) {
    if (!suits_a_table(node)) return false;
    IntegerForm form;
    const Value* codes = nullptr;
    for (Value* input : varying_inputs(node)) {
      const bool in_table = table_inputs_.contains(input);
      const Value* source = in_table ? table_inputs_.at(input) : input;
      if (!is_computed(source) || (codes != nullptr && codes != source)) return false;
      codes = source;
      (in_table ? form.fused : form.rounded).push_back(input);
    }
    if (codes == nullptr) return false;
    table_inputs_[node.output()] = codes;
    accept(node, std::move(form));
    return true;
  }

  void start_kernel(const Node& node) {
    const bool reads_all = node.op == "Concat" || is_arithmetic(node);
    const auto step = affine_step(node);
    const Values inputs = step        ? Values{step->operand}
                          : reads_all ? node.inputs()
                                      : Values{node.input(0)};
    if (!std::ranges::all_of(inputs, [&](const Value* input) { return may_round(input); }) ||
        std::ranges::none_of(inputs, [&](const Value* input) { return is_computed(input); }))
      return;
    if (step && step->axis) {
      accept(node, {inputs, {}, false, step->axis}, OpenResult{Room::kAffine, *step->axis});
    } else if (node.op == "Concat" || passes_codes_through(node)) {
      accept(node, {inputs, {}});
    } else if (is_arithmetic(node) || is_average_pool(node) || is_interpolation(node) ||
               node.op == "LayerNormalization") {
      accept(node, {inputs, {}}, OpenResult{Room::kActivation});
    }
  }

  bool is_computed(const Value* value) const { return forms_.by_node.contains(value->producer()); }
  /// Anything else, such as a mask, is never rounded for the sake of a cheap operator.
  bool may_round(const Value* value) const {
    return is_computed(value) || layer_inputs_.contains(value);
  }

  const Scheme& scheme_;
  IntegerForms forms_;
  std::unordered_set<const Value*> layer_inputs_;
  std::unordered_map<const Value*, size_t> depths_;  ///< Layers on the longest path from an input.
  std::unordered_map<const Value*, OpenResult> open_;
  std::unordered_map<const Value*, const Value*> table_inputs_;
};

}  // namespace

bool is_weighted_layer(const Node& node) {
  return layer_axes(node) && node.input(0)->constant() == nullptr &&
         node.input(1)->type.count() > 0 &&
         std::ranges::all_of(std::span(node.inputs()).subspan(1), float_constant);
}

IntegerForms find_integer_forms(Graph& graph, const std::unordered_set<const Node*>& excluded,
                                const Scheme& scheme) {
  return FormFinder(scheme).run(graph.node_list(), excluded);
}

}  // namespace quantc
