#include "ops/layer.h"

namespace quantc::inline ops {

std::optional<LayerAxes> layer_axes(const Node& node) {
  if (node.op == "Conv") return LayerAxes{1, 1, 1, 0};
  if (node.op == "ConvTranspose") return LayerAxes{1, 1, 0, 1};
  if (node.op == "MatMul" && node.input(1)->rank() == 2) {
    const size_t last = node.input(0)->shape().size() - 1;
    return LayerAxes{last, last, 0, 1};
  }
  const Attributes& attributes = node.attributes;
  if (node.op != "Gemm" || attributes.flag("transA") || attributes.real("alpha", 1) != 1)
    return std::nullopt;
  if (const Value* bias = node.input(2)) {
    if (attributes.real("beta", 1) != 1 || !varies_only_along(bias->shape(), 2, 1))
      return std::nullopt;
  }
  return attributes.flag("transB") ? LayerAxes{1, 1, 1, 0} : LayerAxes{1, 1, 0, 1};
}

bool varies_only_along(const Shape& shape, int rank, size_t axis) {
  if (std::ssize(shape) > rank) return false;
  const size_t missing = static_cast<size_t>(rank) - shape.size();
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] != 1 && i + missing != axis) return false;
  }
  return true;
}

}  // namespace quantc::inline ops
