#pragma once

#include "quantize/scheme.h"
#include "testing/graphs.h"

namespace quantc::testing {

/// Builds QDQ graphs by hand, as another tool might write them.
class QdqNet : public Net {
 public:
  using Net::Net;

  Value* quantize(Value* x, const Quantization& grid) {
    return add("QuantizeLinear", {x, scalar(grid.scale), zero_point(grid)});
  }
  Value* dequantize(Value* codes, const Quantization& grid) {
    return add("DequantizeLinear", {codes, scalar(grid.scale), zero_point(grid)});
  }
  Value* rounded(Value* x, const Quantization& grid) { return dequantize(quantize(x, grid), grid); }
  /// A new 8-bit input, dequantized.
  Value* coded_input(const Shape& shape, const Quantization& grid) {
    return dequantize(input(shape, grid.dtype), grid);
  }
  Value* stored(const Shape& shape, const Ints& codes, const Quantization& grid) {
    return dequantize(constant(Tensor::from_integers({grid.dtype, shape}, codes)), grid);
  }

 private:
  Value* zero_point(const Quantization& grid) {
    return constant(Tensor::from_integers({grid.dtype, {}}, {grid.zero_point}));
  }
};

}  // namespace quantc::testing
