#pragma once

#include "codegen/choices.h"
#include "codegen/fusion.h"
#include "codegen/layouts.h"
#include "codegen/target.h"
#include "kernels/integer/normalize.h"
#include "ops/integer.h"

namespace quantc {

/// What the functions that turn a node into steps work on.
struct Lowering {
  const Target& target;
  const Choices& choices;
  Plan& plan;
  Layouts& layouts;
};

// Below codegen/layers/ and codegen/steps/.
void lower_layer(const Lowering& to, const Node& node);
void lower_matmul(const Lowering& to, const Node& node);
void lower_attention(const Lowering& to, const Attention& attention);
void lower_image(const Lowering& to, const ImageInput& image);
void lower_pixel_table(const Lowering& to, const Node& node);
void lower_float_norm(const Lowering& to, const FloatNorm& chain);
void lower_combine(const Lowering& to, const Node& node);
void lower_affine(const Lowering& to, const Node& node);
void lower_table(const Lowering& to, const Node& node);
void lower_quantize(const Lowering& to, const Node& node);
void lower_average_pool(const Lowering& to, const Node& node);
void lower_interpolation(const Lowering& to, const Node& node);
void lower_softmax(const Lowering& to, const Node& node);
void lower_layer_norm(const Lowering& to, const Node& node);
/// These return false for a node that they have no better way to run than its portable kernel.
bool lower_as_view(const Lowering& to, const Node& node);
bool lower_on_pixels(const Lowering& to, const Node& node);

// Below codegen/cuda/.
/// Returns false unless the node is a float convolution.
bool lower_with_cudnn(const Lowering& to, const Node& node);
/// The GPU's way to make a portable kernel's `call`. An operator that has none is refused.
KernelCall on_gpu(const Node& node, KernelCall call);

/// Of a softmax or LayerNorm along `axis`, less the steps.
kernels::NormalizeParams normalize_params(const Node& node, size_t axis);

/// A zero point as the integer kernels hold it.
inline int stored_zero_point(DType dtype, int64_t zero_point) {
  return static_cast<int>(dtype == DType::kS8 ? zero_point + 128 : zero_point);
}

inline kernels::OutputParams output_params(const Node& node) {
  const OutputFormat format = OutputFormat::of(node);
  const int zero_point = stored_zero_point(format.dtype, format.zero_point);
  return {zero_point,
          format.dtype == DType::kF32 ? 0 : zero_point + static_cast<int>(format.low),
          format.low,
          format.high,
          format.activation.alpha,
          format.activation.beta,
          format.gain};
}

/// The kernels::Output that stores the node's result.
inline std::string output_type(const Node& node) {
  const OutputFormat format = OutputFormat::of(node);
  return fmt::format("Output<Isa, {}, Activation::k{}>",
                     format.dtype == DType::kF32 ? "float" : "uint8_t", format.activation.name());
}

/// For a kernel that takes a vector of elements at a time.
inline int vector_tasks(int64_t elements, int64_t pieces) {
  return task_count(elements / 2, pieces);
}

}  // namespace quantc
