#include "passes/constant_math.h"

#include <cmath>

#include "ops/builder.h"
#include "ops/operator.h"

namespace quantc {

Tensor apply_binary(const std::string& op, const Tensor& a, const Tensor& b) {
  Graph scratch;
  Builder build(scratch);
  return evaluate(*build.add(op, {build.constant(a), build.constant(b)})->producer(), {&a, &b})
      .at(0);
}

bool all_finite(const Tensor& tensor) {
  return std::ranges::all_of(tensor.values<float>(),
                             [](float value) { return std::isfinite(value); });
}

bool all_equal_to(const Tensor& tensor, float number) {
  return std::ranges::all_of(tensor.values<float>(), [=](float value) { return value == number; });
}

}  // namespace quantc
