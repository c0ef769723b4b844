#include "quantize/analysis/layer_shape.h"

#include "ops/operator.h"
#include "ops/window.h"

namespace quantc::quantization {

target::LayerShape layer_shape(const Node& node) {
  const Shape& result = node.output()->shape();
  if (node.op == "Conv")
    return {conv_window(node), static_cast<int>(node.attributes.integer("group", 1)),
            static_cast<int>(result[1])};
  // The others cost about as much as a dense layer with their outputs and multiply-adds.
  const int64_t outputs = std::max<int64_t>(1, element_count(result));
  const int64_t filters = std::max<int64_t>(1, node.op == "ConvTranspose" ? result[1]
                                               : result.empty()           ? 1
                                                                          : result.back());
  const int64_t depth = std::max<int64_t>(1, multiply_adds(node) / outputs);
  return {{static_cast<int>(outputs / filters), static_cast<int>(depth), {}, {}},
          1,
          static_cast<int>(filters)};
}

}  // namespace quantc::quantization
