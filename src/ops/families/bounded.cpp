#include "ops/bounded.h"

#include "kernels/generic/bounded.h"
#include "ops/families.h"
#include "ops/integer.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

SizedStrides dense_strides_of(const Value* value) {
  return make_strides(dims_of(value), dense_strides(dims_of(value)));
}

Dims take_dims(const Node& node) {
  Dims dims = dims_of(node.input(0));
  dims.at(axis_of(node)) = shape_argument(node.input(3), "length").at(0);
  return dims;
}

KernelCall take_kernel(const Node& node) {
  const size_t axis = axis_of(node);
  const Dims dims = dims_of(node.output());
  const auto params = Sized<kernels::TakeParams>::of(
      lines_along(dims_of(node.input(0)), axis), dims[axis], node.attributes.integer("step", 1));
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::take<T>>(
        "bounded.h", CppName("take", cpp_name<T>()), params,
        task_count(product_of(dims), extent_of(dims, 0, axis + 1)));
  });
}

Dims repack_dims(const Node& node) { return shape_argument(node.input(3), "bounds"); }

KernelCall repack_kernel(const Node& node) {
  const Dim count = count_of(node.output());
  const auto params = Sized<kernels::RepackParams>::of(dense_strides_of(node.input(0)),
                                                       dense_strides_of(node.output()));
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::repack<T>>("bounded.h", CppName("repack", cpp_name<T>()),
                                               params, task_count(count, count));
  });
}

Dims non_zero_dims(const Node& node) {
  const Value* x = node.input(0);
  expect_rank_at_least(x, 1);
  return {x->rank(), node.op == kBoundedNonZero ? count_of(x) : found_size(node.output(), 1)};
}

Types infer_non_zero(const Node& node) {
  Types types{{DType::kS64, shape_of(non_zero_dims(node))}};
  if (node.op == kBoundedNonZero) types.push_back({DType::kS64, {}});
  return types;
}

KernelCall non_zero_kernel(const Node& node) {
  return with_storage_type(node.input(0)->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::list_non_zero<T>>(
        "bounded.h", CppName("list_non_zero", cpp_name<T>()), dense_strides_of(node.input(0)), 1);
  });
}

}  // namespace

Operators bounded_operators() {
  return {
      {.name = "NonZero", .infer = infer_non_zero, .dims = non_zero_dims, .limits = "No scalar"},
      {.name = kBoundedNonZero,
       .infer = infer_non_zero,
       .kernel = non_zero_kernel,
       .dims = non_zero_dims},
      {.name = kRepack,
       .min_inputs = 4,
       .max_inputs = 4,
       .infer = infer_from_dims<repack_dims>,
       .kernel = repack_kernel,
       .dims = repack_dims,
       .settings = {3}},
      {.name = kTake,
       .min_inputs = 4,
       .max_inputs = 5,
       .attributes = {"axis", "step"},
       .infer = infer_from_dims<take_dims>,
       .kernel = take_kernel,
       .dims = take_dims,
       .settings = {3}},
  };
}

}  // namespace quantc::inline ops
