#include "kernels/generic/movement.h"

#include <numeric>

#include "ops/families.h"
#include "ops/shape_rules.h"
#include "ops/transpose.h"

namespace quantc {
namespace {

/// `values`, one per input axis, in the order of the Transpose's output.
Ints permuted(const Node& node, const Ints& values) {
  Ints order = transpose_order(node);
  for (int64_t& entry : order) entry = values[static_cast<size_t>(entry)];
  return order;
}

Types infer_transpose(const Node& node) {
  return {{node.input(0)->dtype(), permuted(node, node.input(0)->shape())}};
}

KernelCall transpose_kernel(const Node& node) {
  const kernels::Strides source =
      make_strides(node.output()->shape(), permuted(node, dense_steps(node.input(0)->shape())));
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::strided_copy<T>>(
        "movement.h", fmt::format("strided_copy<{}>", cpp_name<T>()), source,
        task_count(source.count(), source.count()));
  });
}

size_t concat_axis(const Node& node) {
  return normalize_axis(node.attributes.get<int64_t>("axis"), node.input(0)->rank());
}

Types infer_concat(const Node& node) {
  const size_t axis = concat_axis(node);
  TensorType type = node.input(0)->type;
  int64_t total = 0;
  type.shape[axis] = kUnknown;
  for (const Value* input : node.inputs()) {
    if (input == nullptr) fail_input("an input is missing");
    expect_dtype(input, {type.dtype});
    if (!may_equal(input->shape(), type.shape)) {
      fail_input("cannot join {} and {} on axis {}", to_string(node.input(0)->shape()),
                 to_string(input->shape()), axis);
    }
    const int64_t extent = input->shape()[axis];
    total = total == kUnknown || extent == kUnknown ? kUnknown : total + extent;
    for (size_t i = 0; i < type.shape.size(); ++i) {
      if (i != axis) type.shape[i] = std::max(type.shape[i], input->shape()[i]);
    }
  }
  type.shape[axis] = total;
  return {type};
}

KernelCall concat_kernel(const Node& node) {
  const size_t axis = concat_axis(node);
  const Shape& shape = node.output()->shape();
  std::vector<int32_t> widths;
  for (const Value* input : node.inputs())
    widths.push_back(extent_of(input->shape(), axis, shape.size()));
  const kernels::ConcatParams params{extent_of(shape, 0, axis),
                                     extent_of(shape, axis, shape.size()),
                                     static_cast<int>(widths.size())};
  KernelCall call = with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::concat<T>>("movement.h",
                                               fmt::format("concat<{}>", cpp_name<T>()), params,
                                               task_count(extent_of(shape), params.outer));
  });
  call.tables = {Tensor::list(widths)};
  return call;
}

size_t gather_axis(const Node& node) {
  return normalize_axis(node.attributes.integer("axis", 0), node.input(0)->rank());
}

Types infer_gather(const Node& node) {
  const Shape& data = node.input(0)->shape();
  const size_t axis = gather_axis(node);
  for (const int64_t index : constant_integers(node.input(1), "indices")) {
    if (data[axis] != kUnknown && (index < -data[axis] || index >= data[axis])) {
      fail_input("index {} is outside an axis of size {}", index, data[axis]);
    }
  }
  Shape shape = data;
  const auto position = shape.erase(shape.begin() + static_cast<ptrdiff_t>(axis));
  shape.insert(position, node.input(1)->shape().begin(), node.input(1)->shape().end());
  return {{node.input(0)->dtype(), shape}};
}

KernelCall gather_kernel(const Node& node) {
  const Shape& data = node.input(0)->shape();
  const size_t axis = gather_axis(node);
  const kernels::GatherParams params{extent_of(data, 0, axis), extent_of(data, axis, axis + 1),
                                     extent_of(data, axis + 1, data.size()),
                                     extent_of(node.input(1)->shape())};
  const int tasks = task_count(node.output()->type.count(), int64_t{params.outer} * params.indices);
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    const auto call = [&]<class Index>(Index) {
      return portable_kernel<kernels::gather<T, Index>>(
          "movement.h", fmt::format("gather<{}, {}>", cpp_name<T>(), cpp_name<Index>()), params,
          tasks);
    };
    return node.input(1)->dtype() == DType::kS32 ? call(int32_t{}) : call(int64_t{});
  });
}

}  // namespace

Ints transpose_order(const Node& node) {
  const int rank = node.input(0)->rank();
  Ints order(static_cast<size_t>(rank));
  std::iota(order.rbegin(), order.rend(), 0);
  order = node.attributes.get_or("perm", order);
  if (std::ssize(order) != rank) fail_input("'perm' does not suit rank {}", rank);
  axis_mask(order, rank);  // refuses repeats
  for (int64_t& axis : order) axis = static_cast<int64_t>(normalize_axis(axis, rank));
  return order;
}

Operators movement_operators() {
  return {
      {.name = "Concat",
       .max_inputs = SIZE_MAX,
       .attributes = {"axis"},
       .infer = infer_concat,
       .kernel = concat_kernel},
      {.name = "Gather",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"axis"},
       .infer = infer_gather,
       .kernel = gather_kernel},
      {.name = "Transpose",
       .attributes = {"perm"},
       .infer = infer_transpose,
       .kernel = transpose_kernel},
  };
}

}  // namespace quantc
