#include "quantize/annotate/integer_forms.h"

#include <algorithm>

#include "ops/activation.h"
#include "ops/layer.h"
#include "ops/operator.h"
#include "ops/recurrent.h"
#include "passes/constant_math.h"
#include "qdq/channel_norm.h"
#include "qdq/epilogue.h"
#include "qdq/patterns.h"

namespace quantc::quantization {
namespace {

bool is_product(const Node& node) {
  return node.op == "MatMul" && std::ranges::all_of(node.inputs(), [](const Value* factor) {
           return factor->constant() == nullptr && factor->rank() >= 2;
         });
}

Values varying_inputs(const Node& node) {
  Values inputs;
  std::ranges::copy_if(node.inputs(), std::back_inserter(inputs), [](const Value* input) {
    return input != nullptr && !qdq::is_stored(input);
  });
  return inputs;
}

bool feeds_layer_norm(const Value* value) {
  for (std::vector<const Value*> pending{value}; !pending.empty();) {
    const Value* next = pending.back();
    pending.pop_back();
    for (const Node* user : next->users()) {
      if (user->input(0) != next) continue;
      if (user->op == "LayerNormalization" && !qdq::channel_norm_at(*user)) return true;
      if (qdq::only_moves_values(*user)) pending.push_back(user->output());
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
      accept(node, {{node.input(0)}, {}, true},
             qdq::Epilogue::of_layer(node, layer_axes(node).value().output_channels));
      forms_.layer_results[node.output()] = &node;
    } else if (is_recurrent(node)) {
      // No other runtime would run it in int8.
      if (scheme_.runtime.is_quantc && !scheme_.dynamic && node.input(0)->constant() == nullptr &&
          std::ranges::all_of(std::span(node.inputs()).subspan(1, 2), passes::float_constant))
        accept(node, {{node.input(0)}, {}, true});
    } else if (is_product(node) && scheme_.runtime.multiplies_activations) {
      accept(node, {node.inputs(), {}, true}, qdq::Epilogue::of_product());
    } else if (node.op == "Add" && varying_inputs(node).size() == 2 &&
               feeds_layer_norm(node.output())) {
      forms_.stream_adds.push_back(&node);
    } else if (!join_epilogue(node) && !join_table(node)) {
      start_kernel(node);
      // An activation that stays float is part of a chain, which has room for one more Mul.
      if (scheme_.runtime.is_quantc && !is_computed(node.output()) &&
          qdq::admits_channel_scales(node))
        forms_.takes_channel_scales.insert(node.output());
    }
  }

  void accept(const Node& node, IntegerForm form, qdq::Epilogue epilogue = {}) {
    forms_.by_node[&node] = std::move(form);
    if (!scheme_.runtime.fuses_residuals) epilogue.forbid(qdq::EpiloguePart::kResidual);
    if (!scheme_.fuses_activations()) {
      epilogue.forbid(qdq::EpiloguePart::kActivation);
      epilogue.forbid(qdq::EpiloguePart::kSlopes);
    }
    if (!scheme_.runtime.fuses_channel_scales && !is_gated_by_a_twin(node))
      epilogue.forbid(qdq::EpiloguePart::kChannelScales);
    if (epilogue.awaits_channel_scales()) forms_.takes_channel_scales.insert(node.output());
    epilogues_[node.output()] = epilogue;
  }

  /// Where two layers meet in an Add, the one at the end of the longer path takes it, so that the
  /// order of the operands does not matter. The other's result becomes the 8-bit residual.
  bool join_epilogue(const Node& node) {
    Values operands = varying_inputs(node);
    std::ranges::stable_sort(operands, std::greater(),
                             [&](const Value* value) { return depths_[value]; });
    for (Value* result : operands) {
      qdq::Epilogue epilogue = is_gated_by_a_twin(node)
                                   ? qdq::Epilogue::of_layer(*result->producer(), 1)
                                   : epilogues_[result];
      const auto part = epilogue.absorb_reader_of(result);
      const Values rounded =
          part == qdq::EpiloguePart::kResidual ? Values{other_input(node, result)} : Values();
      if (!part || (!rounded.empty() && !may_round(rounded[0]))) continue;
      if (const auto layer = forms_.layer_results.extract(result))
        forms_.layer_results[node.output()] = layer.mapped();
      accept(node, {rounded, {result}, forms_.by_node.at(result->producer()).always}, epilogue);
      return true;
    }
    return false;
  }

  bool join_table(const Node& node) {
    if (!qdq::suits_a_table(node)) return false;
    IntegerForm form;
    const Value* quantized = nullptr;
    for (Value* input : varying_inputs(node)) {
      const bool in_table = table_inputs_.contains(input);
      const Value* source = in_table ? table_inputs_.at(input) : input;
      if (!is_computed(source) || (quantized != nullptr && quantized != source)) return false;
      quantized = source;
      (in_table ? form.fused : form.rounded).push_back(input);
    }
    if (quantized == nullptr) return false;
    table_inputs_[node.output()] = quantized;
    accept(node, std::move(form));
    return true;
  }

  void start_kernel(const Node& node) {
    const bool reads_all = node.op == "Concat" || qdq::is_arithmetic(node);
    const auto step = qdq::affine_step(node);
    const Values inputs = step        ? Values{step->operand}
                          : reads_all ? node.inputs()
                                      : Values{node.input(0)};
    if (!std::ranges::all_of(inputs, [&](const Value* input) { return may_round(input); }) ||
        std::ranges::none_of(inputs, [&](const Value* input) { return is_computed(input); }))
      return;
    if (step && step->axis) {
      accept(node, {inputs, {}, false, step->axis}, qdq::Epilogue::of_affine(*step->axis));
    } else if (node.op == "Concat" || qdq::only_moves_values(node)) {
      accept(node, {inputs, {}});
    } else if (qdq::is_arithmetic(node) || qdq::is_average_pool(node) ||
               qdq::is_interpolation(node) ||
               (node.op == "LayerNormalization" && !qdq::channel_norm_at(node))) {
      accept(node, {inputs, {}}, qdq::Epilogue::of_others());
    }
  }

  /// A HardSwish after a convolution that costs little to run twice; see integer_gates.h.
  bool is_gated_by_a_twin(const Node& node) const {
    constexpr int64_t kLongestFilter = 128;
    if (!scheme_.runtime.needs_integer_gates || !scheme_.per_channel || scheme_.power_of_2 ||
        scheme_.method != kAutoMethod || !scheme_.allows(Step::kFusedActivations))
      return false;
    const auto function = activation_of(node);
    if (!function || function->kind != kernels::Activation::kHardSwish || function->beta != 0.5F ||
        !(function->alpha > 0))
      return false;
    const Node* conv = produced_by(node.input(0), "Conv");
    return conv != nullptr && forms_.by_node.contains(conv) && conv->input(1)->shape()[0] > 1 &&
           conv->input(1)->type.count() / conv->input(1)->shape()[0] <= kLongestFilter;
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
  std::unordered_map<const Value*, qdq::Epilogue> epilogues_;
  std::unordered_map<const Value*, const Value*> table_inputs_;
};

}  // namespace

bool is_weighted_layer(const Node& node) {
  return layer_axes(node) && node.input(0)->constant() == nullptr &&
         node.input(1)->type.count() > 0 &&
         std::ranges::all_of(std::span(node.inputs()).subspan(1), passes::float_constant);
}

IntegerForms find_integer_forms(Graph& graph, const std::unordered_set<const Node*>& excluded,
                                const Scheme& scheme) {
  return FormFinder(scheme).run(graph.node_list(), excluded);
}

}  // namespace quantc::quantization
