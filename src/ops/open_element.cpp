#include "ops/open_element.h"

namespace quantc::inline ops {
namespace {

using enum kernels::Operation;

Dim differs(const Dim& a, const Dim& b) { return is_less(a, b) + is_less(b, a); }

Dim cast_element(const Dim& a, DType from, DType to) {
  const auto is_wide = [](DType dtype) { return dtype == DType::kS32 || dtype == DType::kS64; };
  if (from == DType::kF32) return is_wide(to) ? Dim::of(kFromFloat, a) : Dim::any_number();
  if (to == DType::kF32) return from != DType::kF16 ? Dim::of(kToFloat, a) : Dim::any_number();
  if (to == DType::kBool) return differs(a, 0);
  return is_wide(to) ? a : Dim::any_number();
}

Dim float_element(const std::string& op, const Dim& a, const Dim& b) {
  const auto negated = [](const Dim& x) {
    return Dim::of(kFloatMultiply, x, Dim::of(kToFloat, -1));
  };
  if (op == "Add" || op == "Sub") return Dim::of(kFloatAdd, a, op == "Add" ? b : negated(b));
  if (op == "Mul" || op == "Div") return Dim::of(op == "Mul" ? kFloatMultiply : kFloatDivide, a, b);
  if (op == "Floor") return Dim::of(kFloatFloor, a);
  return op == "Ceil" ? negated(Dim::of(kFloatFloor, negated(a))) : Dim::any_number();
}

Dim integer_element(const Node& node, const Dim& a, const Dim& b) {
  const std::string& op = node.op;
  if (op == "Add" || op == "Sub") return op == "Add" ? a + b : a - b;
  if (op == "Mul" || op == "And") return a * b;
  if (op == "Div") return Dim::of(kTruncatingDivide, a, b);
  if (op == "Mod")
    return a - b * Dim::of(node.attributes.flag("fmod") ? kTruncatingDivide : kFloorDivide, a, b);
  if (op == "Min") return min(a, b);
  if (op == "Max" || op == "Or") return max(a, b);
  if (op == "Less" || op == "LessOrEqual") return op == "Less" ? is_less(a, b) : 1 - is_less(b, a);
  if (op == "Equal" || op == "Xor") return op == "Xor" ? differs(a, b) : 1 - differs(a, b);
  if (op != "Clip" || node.input(1) == nullptr) return Dim::any_number();
  return node.input(2) == nullptr ? max(a, b) : Dim::any_number();
}

}  // namespace

Dim open_element(const Node& node, const Dims& operands) {
  const Dim& a = operands.front();
  const Dim& b = operands.back();
  const DType from = node.input(0)->dtype();
  const DType to = node.output()->dtype();
  if (node.op == "Where") return select(a, operands[1], b);
  if (node.op == "Cast") return from == to ? a : cast_element(a, from, to);
  if (from == DType::kF32) return float_element(node.op, a, b);
  return holds_codes(from) ? Dim::any_number() : integer_element(node, a, b);
}

}  // namespace quantc::inline ops
