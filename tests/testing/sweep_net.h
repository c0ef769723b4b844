#pragma once

#include <array>

#include "testing/qdq_net.h"

namespace quantc::testing {

/// A QDQ graph of many unconnected cases, and the random choices that they share.
class SweepNet : public QdqNet {
 public:
  using QdqNet::QdqNet;

  bool one_in(int count) { return between(1, count) == 1; }

  /// Below, at and above each vector's width.
  int64_t channels() {
    constexpr std::array<int, 16> kEdges{1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 64, 65};
    return kEdges.at(between(0, kEdges.size() - 1));
  }

  Ints pads(int most) {
    return {between(0, most), between(0, most), between(0, most), between(0, most)};
  }

  qdq::Quantization qparams(float scale) {
    if (!has_16_bits || one_in(3)) return narrow_qparams(scale);
    return {DType::kU16, scale / 256,
            one_in(2) ? between(0, 1) * UINT16_MAX : between(0, UINT16_MAX)};
  }

  qdq::Quantization narrow_qparams(float scale) {
    const DType dtype = one_in(2) ? DType::kU8 : DType::kS8;
    // A power of two makes ties common, which is where roundings differ.
    return {dtype, one_in(2) ? quantization::power_of_two_above(scale) : scale,
            quantized_range(dtype).low + between(0, 3) * 85};
  }

  /// Sometimes from floats, so that the quantizing kernel is swept too.
  Value* data(const Shape& shape, const qdq::Quantization& qparams) {
    if (!one_in(4)) return quantized_input(shape, qparams);
    Value* x = input(shape);
    Shape along(between(0, static_cast<int>(shape.size())), 1);
    if (!along.empty()) along[0] = shape[shape.size() - along.size()];
    if (one_in(3)) x = add("Mul", {x, random(along)});
    return rounded(one_in(3) ? add("Add", {x, random(along)}) : x, qparams);
  }

  Tensor random_quantized(const Shape& shape, DType dtype) {
    Ints quantized(element_count(shape));
    for (int64_t& q : quantized)
      q = between(quantized_range(dtype).low, quantized_range(dtype).high);
    return Tensor::from_integers({dtype, shape}, quantized);
  }

  void end_with(Value* y, float spread) {
    const int clamp = between(0, 2);
    if (clamp > 0) y = clamp == 1 ? relu(y) : add("Clip", {y, scalar(-spread / 2), scalar(spread)});
    outputs.push_back(one_in(4) ? y : quantize(y, qparams(spread / 64)));
  }

  bool has_16_bits = false;
  Values outputs;
};

/// Each activation, and `random_cases` of the integer operators other than plain layers and pools,
/// on operands that lie in memory in every way.
void add_operator_cases(SweepNet& net, int random_cases);

/// Chains of operators, each with its own rounding, that run as one kernel.
void add_fused_cases(SweepNet& net, int rounds);

}  // namespace quantc::testing
