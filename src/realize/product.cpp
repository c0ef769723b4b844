#include <numeric>

#include "ops/builder.h"
#include "ops/transpose.h"
#include "realize/rules.h"

namespace quantc::realize {
namespace {

/// The result of a softmax, if `value` is that with its last two axes swapped.
Value* transposed_shares(const Value* value) {
  const Node* transpose = produced_by(value, "Transpose");
  if (transpose == nullptr || produced_by(transpose->input(0), kIntSoftmax) == nullptr)
    return nullptr;
  Ints order(value->rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.back(), order[order.size() - 2]);
  return transpose_order(*transpose) == order ? transpose->input(0) : nullptr;
}

}  // namespace

Refusal realize_product(Graph& graph, Node& node) {
  const auto a = qdq::quantized_behind(node.input(0));
  const auto b = qdq::quantized_behind(node.input(1));
  if (!a || !b) return "its factors are not both quantized with one scale";
  if (is_wide(b->qparams.dtype)) return "its second factor has 16 bits";
  if (a->value->rank() < 2 || b->value->rank() < 2) return "one of its factors is a vector";
  if (a->value->shape().back() > kMostProducts) return kSumsOverflow;
  const Ending ending = follow_to_end(node, qdq::Epilogue::of_product());
  Affine affine{{double{a->qparams.scale} * b->qparams.scale}, {0}};
  affine.absorb(ending.affine);
  const auto multiplier = ending.in_steps(affine.factors);
  if (!multiplier) return kFarScales;
  if (Value* shares = transposed_shares(b->value);
      shares != nullptr && a->value->rank() == shares->rank() && is_8bit(a->qparams.dtype)) {
    // As the transpose of shares times values, it is part of an attention.
    const Ints order = transpose_order(*b->value->producer());
    Builder build(graph, ending.last, node.name);
    Attributes attributes{{"input_zero_points", Ints{b->qparams.zero_point, a->qparams.zero_point}},
                          {"multiplier", multiplier->at(0)}};
    ending.format.store_in(attributes);
    Value* mixture =
        build.add(std::string(kIntMatMul), {shares, build.transpose(a->value, order)}, attributes);
    replace_node(graph, *ending.last, build.transpose(mixture, order));
    return std::nullopt;
  }
  replace_with_integer(graph, node, ending, kIntMatMul, {a->value, b->value},
                       {{"input_zero_points", Ints{a->qparams.zero_point, b->qparams.zero_point}},
                        {"multiplier", multiplier->at(0)}});
  return std::nullopt;
}

}  // namespace quantc::realize
