#pragma once

#include "kernels/generic/lines.h"
#include "ops/operator.h"

namespace quantc::inline ops {

/// The kernel that fills the node's result from its first input, from element `first` on and
/// with a stride for each of the result's axes.
KernelCall strided_copy_call(const Node& node, const Ints& strides, int64_t first = 0);

/// The kernel that fills the node's result from its first input. `sources` holds, per axis and
/// output position, an input position or -1 for `filler`; without one, the third input fills.
KernelCall remap_call(const Node& node, const std::vector<Ints>& sources,
                      const std::optional<Tensor>& filler);

kernels::Lines lines_along(const Shape& shape, size_t axis);

}  // namespace quantc::inline ops
