#include "realize/rules.h"

namespace quantc::realize {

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
  replace_with_integer(graph, node, ending, kIntMatMul, {a->value, b->value},
                       {{"input_zero_points", Ints{a->qparams.zero_point, b->qparams.zero_point}},
                        {"multiplier", multiplier->at(0)}});
  return std::nullopt;
}

}  // namespace quantc::realize
