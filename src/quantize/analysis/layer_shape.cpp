#include "quantize/analysis/layer_shape.h"

#include "ops/operator.h"
#include "ops/trace.h"
#include "ops/window.h"

namespace quantc::quantization {

target::LayerShape layer_shape(const Node& node, const AxisSizes& sizes) {
  Shape result;
  for (const Dim& dim : dims_of(node.output())) result.push_back(dim.at(sizes).extent());
  if (node.op == "Conv")
    return {conv_window(node).at(sizes), static_cast<int>(node.attributes.integer("group", 1)),
            static_cast<int>(result[1])};
  // The others cost about as much as a dense layer with their outputs and multiply-adds.
  const int64_t outputs = std::max<int64_t>(1, element_count(result));
  const int64_t filters = std::max<int64_t>(1, node.op == "ConvTranspose" ? result[1]
                                               : result.empty()           ? 1
                                                                          : result.back());
  const int64_t depth = std::max<int64_t>(1, open_multiply_adds(node).at(sizes).extent() / outputs);
  return {{static_cast<int>(outputs / filters), static_cast<int>(depth), {}, {}},
          1,
          static_cast<int>(filters)};
}

}  // namespace quantc::quantization
