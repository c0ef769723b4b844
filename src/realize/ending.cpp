#include "realize/ending.h"

#include <algorithm>

#include "ops/layer.h"
#include "qdq/patterns.h"

namespace quantc::realize {
namespace {

/// With terms below this, no epilogue overflows on the way, so it never meets a NaN.
constexpr double kLargestTerm = 0x1p64;

}  // namespace

void Affine::absorb(const std::vector<const Node*>& nodes) {
  for (const Node* node : nodes) {
    const qdq::AffineStep step = qdq::affine_step(*node).value();
    const std::vector<float> constants = per_channel(step.constant, std::ssize(factors));
    const bool negates = node->op == "Sub" && node->input(1) == step.operand;
    const double sign = negates ? -1 : 1;
    for (size_t i = 0; i < factors.size(); ++i) {
      const double factor = node->op == "Mul" ? constants[i] : sign;
      factors[i] *= factor;
      addends[i] *= factor;
      if (node->op != "Mul")
        addends[i] += node->op == "Sub" && !negates ? -constants[i] : constants[i];
    }
  }
}

std::optional<std::vector<float>> Ending::in_steps(const std::vector<double>& values) const {
  std::vector<float> steps;
  for (const double value : values) {
    if (!(std::abs(value / scale) < kLargestTerm)) return std::nullopt;
    steps.push_back(static_cast<float>(value / scale));
  }
  return steps;
}

ClampBounds in_sequence(ClampBounds first, ClampBounds second) {
  return {std::clamp(first.low, second.low, second.high),
          std::clamp(first.high, second.low, second.high)};
}

OutputFormat quantized_format(const qdq::Quantization& qparams, ClampBounds bounds) {
  const IntegerRange quantized = quantized_range(qparams.dtype);
  const auto steps = [&](float bound) {
    return std::clamp(std::rint(bound / qparams.scale),
                      static_cast<float>(quantized.low - qparams.zero_point),
                      static_cast<float>(quantized.high - qparams.zero_point));
  };
  return {qparams.dtype, qparams.zero_point, steps(bounds.low), steps(bounds.high)};
}

Ending follow_to_end(Node& node, qdq::Epilogue epilogue, bool rounds) {
  Ending ending{&node};
  ActivationFunction activation;
  ClampBounds reach{-INFINITY, INFINITY};
  while (const auto part = epilogue.absorb_reader_of(ending.last->output())) {
    Node& next = *ending.last->output()->only_user();
    if (part == qdq::EpiloguePart::kChannelScales) {
      ending.channel_scales = &next;
      break;
    }
    if (part == qdq::EpiloguePart::kResidual) {
      ending.residual = qdq::quantized_behind(other_input(next, ending.last->output()));
      if (!ending.residual) break;
    }
    if (*part <= qdq::EpiloguePart::kAffine) ending.affine.push_back(&next);
    if (part == qdq::EpiloguePart::kActivation) activation = activation_of(next).value();
    if (part == qdq::EpiloguePart::kSlopes) {
      activation = {kernels::Activation::kPRelu};
      ending.slopes = &next;
    }
    if (part == qdq::EpiloguePart::kClamp) reach = in_sequence(reach, clamp_bounds(next).value());
    ending.last = &next;
  }
  ending.format = {DType::kF32, 0, reach.low, reach.high, activation};
  Node* quantize = ending.last->output()->only_user();
  const auto qparams = rounds && quantize != nullptr && quantize->op == "QuantizeLinear"
                           ? qdq::per_tensor_qparams(*quantize)
                           : std::nullopt;
  if (!qparams || 1 / double{qparams->scale} >= kLargestTerm) return ending;
  ending.last = quantize;
  ending.format = quantized_format(*qparams, reach);
  ending.format.activation = activation;
  if (activation.is_none()) {
    ending.scale = qparams->scale;
  } else {
    ending.format.inverse_scale = 1 / qparams->scale;
  }
  return ending;
}

}  // namespace quantc::realize
