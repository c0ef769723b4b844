#include "quantize/analysis/prices.h"

#include "kernels/integer/activation.h"
#include "ops/activation.h"
#include "ops/operator.h"
#include "ops/trace.h"
#include "passes/bind_shapes.h"
#include "quantize/analysis/layer_shape.h"
#include "target/cost.h"

namespace quantc::quantization {
namespace {

/// For a vector of a node that is no layer. Most are part of an epilogue, or only a view.
double cycles_for_a_vector(const Node& node) {
  if (node.op == "Softmax" || node.op == "LayerNormalization") return 8;
  if (const auto activation = activation_of(node))
    return kernels::is_logistic(activation->kind) ? 4.5 : 1;
  return operator_of(node).is_view || operator_of(node).moves_elements ? 0 : 1;
}

}  // namespace

Prices::Prices(const Prepared& model, const std::vector<Shape>& shapes, const Scheme& scheme)
    : target_(target::find_target(scheme.priced_for)),
      sizes_(passes::axis_sizes(model.graph, shapes)) {
  for (const Node& node : model.graph.nodes()) {
    if (node.output()->trace.from_shapes) continue;
    const double vectors = vectors_in(node.output());
    const bool is_layer = operator_of(node).depth != nullptr;
    cycles_ += is_layer ? target::int8_cycles(layer_shape(node, sizes_), target_)
                        : cycles_for_a_vector(node) * vectors;
    float_cycles_ +=
        (is_layer ? static_cast<double>(open_multiply_adds(node).at(sizes_).nominal()) / 8 : 0) +
        2 * vectors * target_.tile().lanes;
  }
  for (const Point& point : model.annotation.points)
    spent_ += point.is_wide ? of_widening(point) : 0;
}

double Prices::of_widening(const Point& point) const {
  constexpr double kTwiceTheBytes = 1.5;
  double cycles = kTwiceTheBytes * vectors_in(point.value);
  for (const Node* reader : point.readers) {
    if (operator_of(*reader).depth != nullptr)
      cycles += target::widening_cycles(layer_shape(*reader, sizes_), target_);
  }
  return cycles / cycles_;
}

double Prices::of_float(const target::LayerShape& layer) const {
  return std::max(0.0, target::float_cycles(layer, target_) - target::int8_cycles(layer, target_)) /
         cycles_;
}

double Prices::vectors_in(const Value* value) const {
  return static_cast<double>(count_of(value).at(sizes_).nominal()) / target_.tile().lanes;
}

}  // namespace quantc::quantization
