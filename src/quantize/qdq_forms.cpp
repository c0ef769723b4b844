#include "quantize/qdq_forms.h"

#include <cmath>

namespace quantc {

std::optional<Quantization> per_tensor_grid(const Node& node) {
  const DType dtype = (node.op == "QuantizeLinear" ? node.output() : node.input(0))->dtype();
  const Tensor* scale = node.input(1)->constant();
  const Value* zero_point = node.input(2);
  if (!is_8bit(dtype) || scale == nullptr || scale->count() != 1 ||
      (zero_point != nullptr && zero_point->constant() == nullptr))
    return std::nullopt;
  return Quantization{dtype, scale->values<float>()[0],
                      zero_point != nullptr ? zero_point->constant()->as_vector<int>()[0] : 0};
}

std::optional<Codes> codes_behind(const Value* value) {
  const Node* dequantize = produced_by(value, "DequantizeLinear");
  const auto grid = dequantize != nullptr ? per_tensor_grid(*dequantize) : std::nullopt;
  return grid ? std::optional(Codes{dequantize->input(0), *grid}) : std::nullopt;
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

Ending follow_to_end(const Value* result) {
  Ending ending;
  ClampBounds reach{-INFINITY, INFINITY};
  for (Node* user = result->only_user(); user != nullptr && user->input(0) == result;
       user = result->only_user()) {
    if (const auto grid = user->op == "QuantizeLinear" ? per_tensor_grid(*user) : std::nullopt) {
      return {user, grid->scale, quantized_format(*grid, reach)};
    }
    const auto bounds = clamp_bounds(*user);
    if (!bounds) break;
    reach = {std::clamp(reach.low, bounds->low, bounds->high),
             std::clamp(reach.high, bounds->low, bounds->high)};
    ending = {user, 1, {DType::kF32, 0, reach.low, reach.high}};
    result = user->output();
  }
  return ending;
}

}  // namespace quantc
