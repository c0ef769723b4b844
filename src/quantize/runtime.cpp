#include "quantize/runtime.h"

#include <array>

#include "quantize/write/workarounds.h"
#include "support/choice.h"

namespace quantc::quantization {

const Runtime& find_runtime(std::string_view name) {
  static constexpr std::array<Runtime, 4> kRuntimes{{
      {.name = "quantc", .is_quantc = true},
      {.name = "onnxruntime",
       .activations = DType::kU8,
       .fuses_residuals = false,
       .fuses_activations = false,
       .fuses_channel_scales = false,
       .needs_integer_gates = true,
       .rounds_every_convolution = true,
       .saturates_pairs = true},
      {.name = "openvino",
       .activations = DType::kU8,
       .multiplies_activations = false,
       .saturates_pairs = true,
       .work_around = work_around_openvino},
      {.name = "tensorrt",
       .activations = DType::kS8,
       .fuses_channel_scales = false,
       .needs_float_bias = true},
  }};
  return choose(kRuntimes, "--for", name);
}

}  // namespace quantc::quantization
