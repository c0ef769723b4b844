#include "ops/activation.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace quantc::inline ops {
namespace {

using kernels::Activation;

constexpr std::array<std::string_view, 9> kActivationNames{"None",      "LeakyRelu", "HardSigmoid",
                                                           "HardSwish", "Sigmoid",   "Swish",
                                                           "Gelu",      "TanhGelu",  "PRelu"};

ActivationFunction read_activation(const Node& node) {
  const Attributes& attributes = node.attributes;
  if (node.op == "LeakyRelu") return {Activation::kLeakyRelu, attributes.real("alpha", 0.01F)};
  if (node.op == "HardSigmoid")
    return {Activation::kHardSigmoid, attributes.real("alpha", 0.2F),
            attributes.real("beta", 0.5F)};
  if (node.op == "HardSwish") return {Activation::kHardSwish, 1.0F / 6, 0.5F};
  if (node.op == "Sigmoid") return {Activation::kSigmoid};
  if (node.op == "Swish") return {Activation::kSwish, attributes.real("alpha", 1)};
  if (node.op != "Gelu") return {};
  const bool by_tanh = attributes.get_or<std::string>("approximate", "none") == "tanh";
  return {by_tanh ? Activation::kTanhGelu : Activation::kGelu};
}

}  // namespace

std::string_view ActivationFunction::name() const {
  return kActivationNames.at(static_cast<size_t>(kind));
}

ActivationFunction ActivationFunction::named(std::string_view name, float alpha, float beta) {
  return {
      static_cast<Activation>(std::ranges::find(kActivationNames, name) - kActivationNames.begin()),
      alpha, beta};
}

std::optional<ActivationFunction> activation_of(const Node& node) {
  const ActivationFunction function = read_activation(node);
  constexpr float kLargestAlpha = 0x1p16F;  // so that no product with it overflows
  const bool usable = !function.is_none() && std::abs(function.alpha) <= kLargestAlpha &&
                      std::isfinite(function.beta);
  return usable ? std::optional(function) : std::nullopt;
}

}  // namespace quantc::inline ops
