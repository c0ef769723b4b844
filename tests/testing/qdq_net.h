#pragma once

#include "quantize/scheme.h"
#include "testing/graphs.h"

namespace quantc::testing {

/// Builds QDQ graphs by hand, as another tool might write them.
class QdqNet : public Net {
 public:
  using Net::Net;

  Value* quantize(Value* x, const qdq::Quantization& qparams) {
    return add("QuantizeLinear", {x, scalar(qparams.scale), zero_point(qparams)});
  }
  Value* dequantize(Value* quantized, const qdq::Quantization& qparams) {
    return add("DequantizeLinear", {quantized, scalar(qparams.scale), zero_point(qparams)});
  }
  Value* rounded(Value* x, const qdq::Quantization& qparams) {
    return dequantize(quantize(x, qparams), qparams);
  }
  /// A new 8-bit input, dequantized.
  Value* quantized_input(const Shape& shape, const qdq::Quantization& qparams) {
    return dequantize(input(shape, qparams.dtype), qparams);
  }
  Value* stored(const Shape& shape, const Ints& quantized, const qdq::Quantization& qparams) {
    return dequantize(constant(Tensor::from_integers({qparams.dtype, shape}, quantized)), qparams);
  }

 private:
  Value* zero_point(const qdq::Quantization& qparams) {
    return constant(Tensor::from_integers({qparams.dtype, {}}, {qparams.zero_point}));
  }
};

}  // namespace quantc::testing
