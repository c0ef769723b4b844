#include "ops/copy_kernels.h"

#include <functional>

#include "kernels/generic/movement.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

/// The first run of positions whose sources follow each other, as all inside a padded row do.
kernels::Range adjoining_run(const Ints& sources) {
  const auto follows = [](int64_t a, int64_t b) { return a >= 0 && b == a + 1; };
  const auto first = std::ranges::adjacent_find(sources, follows);
  const auto last = std::adjacent_find(first, sources.end(), std::not_fn(follows));
  return {static_cast<int>(first - sources.begin()),
          static_cast<int>(last - sources.begin()) + (last != sources.end() ? 1 : 0)};
}

}  // namespace

KernelCall strided_copy_call(const Node& node, const Ints& strides, int64_t first) {
  const Shape& shape = node.output()->shape();
  const int count = extent_of(shape);
  const kernels::StridedCopyParams params{joined_strides(shape, {strides})[0],
                                          static_cast<int>(first)};
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::strided_copy<T>>(
        "movement.h", CppName("strided_copy", cpp_name<T>()), params, task_count(count, count));
  });
}

KernelCall remap_call(const Node& node, const std::vector<Ints>& sources,
                      const std::optional<Tensor>& filler) {
  const Ints strides = dense_strides(node.input(0)->shape());
  std::vector<int32_t> table;
  Ints starts;
  for (size_t axis = 0; axis < sources.size(); ++axis) {
    starts.push_back(std::ssize(table));
    for (const int64_t source : sources[axis])
      table.push_back(static_cast<int32_t>(source < 0 ? -1 : source * strides[axis]));
  }
  if (sources.empty()) table.push_back(0);  // a scalar is a row of one
  const auto first_table = static_cast<int>(kernel_input_count(node));
  const kernels::RemapParams params{make_strides(node.output()->shape(), starts), first_table,
                                    filler ? first_table + 1 : 2,
                                    adjoining_run(sources.empty() ? Ints() : sources.back())};
  const int count = params.output.count();
  KernelCall call = with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::remap<T>>("movement.h", CppName("remap", cpp_name<T>()), params,
                                              task_count(count, count));
  });
  call.tables = {Tensor::list(table)};
  if (filler) call.tables.push_back(*filler);
  return call;
}

kernels::Lines lines_along(const Shape& shape, size_t axis) {
  return {extent_of(shape, 0, axis), extent_of(shape, axis, axis + 1),
          extent_of(shape, axis + 1, shape.size())};
}

}  // namespace quantc::inline ops
