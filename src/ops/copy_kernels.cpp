#include "ops/copy_kernels.h"

#include "ops/shape_rules.h"

namespace quantc::inline ops {

KernelCall strided_copy_call(const Node& node, const StridedRead& read) {
  const Dim count = count_of(node.output());
  const auto params = Sized<kernels::StridedCopyParams>::of(
      joined_strides(dims_of(node.output()), {read.strides})[0], read.origin);
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::strided_copy<T>>(
        "movement.h", CppName("strided_copy", cpp_name<T>()), params, task_count(count, count));
  });
}

KernelCall pad_call(const Node& node, kernels::PadMode mode, std::span<const Dim> before) {
  const Dims from = dims_of(node.input(0));
  const auto table = static_cast<int>(kernel_input_count(node));
  const int filler = mode == kernels::PadMode::kRepeat ? -1 : 2;
  Sized<kernels::PadParams> p{{{{}, table, filler, {}}, {}, {}, mode}};
  p.set(p->remap.output, make_strides(dims_of(node.output()), Dims(from.size())));
  p.set(p->input, make_strides(from, dense_strides(from)));
  for (size_t axis = 0; axis < before.size(); ++axis) p.set(p->before[axis], before[axis]);
  const Dim count = count_of(node.output());
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::pad<T>>("movement.h", CppName("pad", cpp_name<T>()), p,
                                            task_count(count, count));
  });
}

}  // namespace quantc::inline ops
