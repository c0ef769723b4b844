#pragma once

#include <optional>

#include "ir/graph.h"
#include "kernels/common/activation.h"

namespace quantc::inline ops {

/// A nonlinear function that integer operators can apply ahead of their rounding.
struct ActivationFunction {
  kernels::Activation kind = kernels::Activation::kNone;
  float alpha = 0;
  float beta = 0;

  bool is_none() const { return kind == kernels::Activation::kNone; }
  /// As kernels::Activation spells it.
  std::string_view name() const;
  static ActivationFunction named(std::string_view name, float alpha, float beta);
};

std::optional<ActivationFunction> activation_of(const Node& node);

}  // namespace quantc::inline ops
