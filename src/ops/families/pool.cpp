#include "kernels/generic/pool.h"

#include "ops/families.h"
#include "ops/shape_rules.h"
#include "ops/window.h"

namespace quantc::inline ops {
namespace {

Types infer_max_pool(const Node& node) {
  expect_dtype(node.input(0), {DType::kF32, DType::kU8, DType::kS8, DType::kU16});
  node.attributes.get<Ints>("kernel_shape");
  return infer_from_dims<pool_dims>(node);
}

Types infer_average_pool(const Node& node) {
  expect_float_inputs(node);
  node.attributes.get<Ints>("kernel_shape");
  return infer_from_dims<pool_dims>(node);
}

Types infer_global_pool(const Node& node) {
  if (node.op != "GlobalMaxPool" || !holds_codes(node.input(0)->dtype())) expect_float_inputs(node);
  return infer_from_dims<pool_dims>(node);
}

/// Opset 19 added dilations, which kGraphOpset cannot express.
void upgrade_average_pool(Graph& /*graph*/, Node& node, int /*opset*/) {
  const Ints dilations = node.attributes.get_or("dilations", Ints{});
  if (std::ranges::count(dilations, 1) == std::ssize(dilations)) node.attributes.erase("dilations");
}

template <auto Kernel>
KernelCall pool_call(const Node& node, const CppName& name) {
  const WindowDims w = pool_window(node);
  return portable_kernel<Kernel>(
      "pool.h", name,
      Sized<kernels::PoolParams>::of(w.sized(), node.attributes.flag("count_include_pad") ? 1 : 0),
      task_count(count_of(node.output()) * w.taps(), w.batch * w.channels));
}

KernelCall max_pool_kernel(const Node& node) {
  return with_float_or_codes(node.output()->dtype(), [&]<class T>(T) {
    return pool_call<kernels::max_pool<T>>(node, CppName("max_pool", cpp_name<T>()));
  });
}

KernelCall average_pool_kernel(const Node& node) {
  return pool_call<kernels::average_pool>(node, "average_pool");
}

}  // namespace

Operators pool_operators() {
  return {
      {.name = "AveragePool",
       .attributes = {"auto_pad", "ceil_mode", "count_include_pad", "kernel_shape", "pads",
                      "strides"},
       .infer = infer_average_pool,
       .kernel = average_pool_kernel,
       .upgrade = upgrade_average_pool,
       .dims = pool_dims,
       .conditions = pool_conditions,
       .limits = "1-D to 3-D windows; no dilations"},
      {.name = "GlobalAveragePool",
       .infer = infer_global_pool,
       .kernel = average_pool_kernel,
       .dims = pool_dims,
       .conditions = pool_conditions,
       .limits = kWindowLimits},
      {.name = "GlobalMaxPool",
       .infer = infer_global_pool,
       .kernel = max_pool_kernel,
       .dims = pool_dims,
       .conditions = pool_conditions,
       .limits = kWindowLimits},
      {.name = "MaxPool",
       .attributes = {"auto_pad", "ceil_mode", "dilations", "kernel_shape", "pads", "storage_order",
                      "strides"},
       .infer = infer_max_pool,
       .kernel = max_pool_kernel,
       .dims = pool_dims,
       .conditions = pool_conditions,
       .limits = "1-D to 3-D windows; no indices"},
  };
}

}  // namespace quantc::inline ops
