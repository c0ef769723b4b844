#pragma once

#include "kernels/generic/elementwise.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {

/// The shape that all of the node's inputs broadcast to.
Shape broadcast_of_inputs(const Node& node);

Sized<kernels::BinaryParams> binary_params(const Node& node);

/// `header` defines `Function`.
template <class Function, class T>
KernelCall binary_call(const Node& node, const std::string& header) {
  const Dim count = count_of(node.output());
  return portable_kernel<kernels::binary<Function, T>>(
      header, CppName("binary", Function::kName, cpp_name<T>()), binary_params(node),
      task_count(count, count));
}

}  // namespace quantc::inline ops
