#include "quantize/patterns.h"
#include "quantize/realize/rules.h"

namespace quantc {

Refusal realize_product(Graph& graph, Node& node) {
  const auto a = codes_behind(node.input(0));
  const auto b = codes_behind(node.input(1));
  if (!a || !b) return "its factors are not both quantized with one scale";
  if (a->value->rank() < 2 || b->value->rank() < 2) return "one of its factors is a vector";
  if (a->value->shape().back() > kMostProducts) return kSumsOverflow;
  double factor = double{a->grid.scale} * b->grid.scale;
  Node* last = &node;
  for (Node* user = last->output()->only_user(); user != nullptr && user->op == "Mul";
       user = last->output()->only_user()) {
    const auto step = affine_step(*user);
    if (!step || step->axis) break;
    factor *= step->constant.values<float>()[0];
    last = user;
  }
  const Ending ending = follow_to_end(*last);
  const auto multiplier = ending.in_steps({factor});
  if (!multiplier) return kFarScales;
  replace_with_integer(graph, node, ending, kIntMatMul, {a->value, b->value},
                       {{"input_zero_points", Ints{a->grid.zero_point, b->grid.zero_point}},
                        {"multiplier", multiplier->at(0)}});
  return std::nullopt;
}

}  // namespace quantc
