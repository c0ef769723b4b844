#pragma once

#include "kernels/generic/movement.h"
#include "ops/operator.h"

// Kernels that fill a node's result from its first input.

namespace quantc::inline ops {

KernelCall strided_copy_call(const Node& node, const StridedRead& read);

/// With `before` elements ahead of the input on each axis. A third input is the constant.
KernelCall pad_call(const Node& node, kernels::PadMode mode, std::span<const Dim> before);

}  // namespace quantc::inline ops
