#include "quantize/analysis/layer_shape.h"

#include "ops/operator.h"
#include "ops/trace.h"
#include "ops/window.h"

namespace quantc::quantization {

target::LayerShape layer_shape(const Node& node, const AxisSizes& sizes) {
  const auto extent = [&](const Dim& dim) {
    return dim.depends_on_data() ? std::max<int64_t>(1, dim.at(sizes).nominal())
                                 : dim.at(sizes).extent();
  };
  Shape result;
  for (const Dim& dim : dims_of(node.output())) result.push_back(extent(dim));
  if (node.op == "Conv" && !has_3d_window(node) && !depend_on_data(dims_of(node.output())))
    return {conv_window(node).at(sizes), static_cast<int>(node.attributes.integer("group", 1)),
            static_cast<int>(result[1])};
  // The others cost about as much as a dense layer with their outputs and multiply-adds.
  const int64_t outputs = std::max<int64_t>(1, element_count(result));
  const int64_t filters = std::max<int64_t>(1, node.op.starts_with("Conv") ? result[1]
                                               : result.empty()            ? 1
                                                                           : result.back());
  const int64_t depth = std::max<int64_t>(1, extent(operator_of(node).depth(node)));
  return {{static_cast<int>(outputs / filters), static_cast<int>(depth), {}, {}},
          1,
          static_cast<int>(filters)};
}

}  // namespace quantc::quantization
