#pragma once

#include "quantize/write/apply_recipe.h"
#include "target/layer_kernel.h"

namespace quantc::quantization {

/// Estimates of time on the scheme's target, as shares of the whole model's in 8 bits.
class Prices {
 public:
  Prices(const Prepared& model, const std::vector<Shape>& shapes, const Scheme& scheme);

  /// What it adds to give a point 16 bits.
  double of_widening(const Point& point) const;
  double of_float(const target::LayerShape& layer) const;
  /// Of all that has 16 bits.
  double spent() const { return spent_; }
  /// Roughly those of the float engine for one run.
  double float_cycles() const { return float_cycles_; }

 private:
  double vectors_in(const Value* value) const;

  const target::Target& target_;
  AxisSizes sizes_;
  double cycles_ = 1;
  double float_cycles_ = 0;
  double spent_ = 0;
};

}  // namespace quantc::quantization
