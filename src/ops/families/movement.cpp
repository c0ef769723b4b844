#include "kernels/generic/movement.h"

#include <numeric>

#include "ops/builder.h"
#include "ops/copy_kernels.h"
#include "ops/families.h"
#include "ops/shape_rules.h"
#include "ops/transpose.h"

namespace quantc::inline ops {
namespace {

/// `values`, one per input axis, in the order of the Transpose's output.
template <class List>
List permuted(const Node& node, const List& values) {
  List result;
  for (const int64_t axis : transpose_order(node))
    result.push_back(values[static_cast<size_t>(axis)]);
  return result;
}

Dims transpose_dims(const Node& node) { return permuted(node, dims_of(node.input(0))); }

std::optional<StridedRead> transposed_read(const Node& node, const Dims& strides) {
  return StridedRead{permuted(node, strides)};
}

KernelCall transpose_kernel(const Node& node) {
  return strided_copy_call(node, {permuted(node, dense_strides(dims_of(node.input(0))))});
}

size_t concat_axis(const Node& node) {
  return normalize_axis(node.attributes.get<int64_t>("axis"), node.input(0)->rank());
}

Dims concat_dims(const Node& node) {
  const size_t axis = concat_axis(node);
  Dims dims = dims_of(node.input(0));
  Dim total = 0;
  for (const Value* input : node.inputs()) {
    expect_dtype(input, {node.input(0)->dtype()});
    dims[axis] = Dim::any_size();
    if (!may_equal(input->shape(), shape_of(dims))) {
      fail_input("cannot join {} and {} on axis {}", to_string(node.input(0)->shape()),
                 to_string(input->shape()), axis);
    }
    const Dims own = dims_of(input);
    total = total + own[axis];
    for (size_t i = 0; i < dims.size(); ++i) {
      if (own[i].is_known()) dims[i] = own[i];
    }
  }
  dims[axis] = total;
  return dims;
}

void concat_conditions(const Node& node, Conditions& conditions) {
  const Dims whole = dims_of(node.output());
  for (const Value* part : node.inputs()) {
    for (size_t i = 0; i < whole.size(); ++i) {
      if (i != concat_axis(node)) conditions.equal(whole[i], dims_of(part)[i]);
    }
  }
}

/// For known shapes. A library joins in place.
KernelCall concat_kernel(const Node& node) {
  const size_t axis = concat_axis(node);
  const Dims dims = dims_of(node.output());
  std::vector<int32_t> widths;
  for (const Value* input : node.inputs())
    widths.push_back(static_cast<int32_t>(extent_of(dims_of(input), axis, dims.size()).number()));
  const Dim outer = extent_of(dims, 0, axis);
  const auto params = Sized<kernels::ConcatParams>::of(outer, extent_of(dims, axis, dims.size()),
                                                       std::ssize(widths));
  KernelCall call = with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::concat<T>>("movement.h", CppName("concat", cpp_name<T>()),
                                               params, task_count(product_of(dims), outer));
  });
  call.tables = {Tensor::list(widths)};
  return call;
}

Dims expand_dims(const Node& node) {
  const Dims wanted = shape_argument(node.input(1), "shape");
  broadcast(node.input(0)->shape(), shape_of(wanted));  // refuses what does not broadcast
  return broadcast_dims(dims_of(node.input(0)), wanted);
}

void expand_conditions(const Node& node, Conditions& conditions) {
  require_broadcast(dims_of(node.input(0)), shape_argument(node.input(1), "shape"), conditions);
}

KernelCall expand_kernel(const Node& node) {
  return strided_copy_call(
      node, {broadcast_strides(dims_of(node.input(0)), node.output()->shape().size())});
}

Dims tile_dims(const Node& node) {
  Dims dims = dims_of(node.input(0));
  const Dims repeats = shape_argument(node.input(1), "repeats");
  if (repeats.size() != dims.size())
    fail_input("{} repeats do not suit rank {}", repeats.size(), dims.size());
  element_count(shape_of(repeats));  // refuses what is too large
  for (size_t i = 0; i < dims.size(); ++i) dims[i] = dims[i] * repeats[i];
  return dims;
}

KernelCall tile_kernel(const Node& node) { return pad_call(node, kernels::PadMode::kRepeat, {}); }

/// DepthToSpace and SpaceToDepth, as a transpose between two reshapes.
Values rewrite_block_shuffle(Builder& build, const Node& node) {
  constexpr int64_t kMostBlock = 1 << 15;
  Value* x = node.input(0);
  const int64_t size = node.attributes.get<int64_t>("blocksize");
  if (x->rank() != 4 || size < 1 || size > kMostBlock)
    fail_input("blocks of {} do not suit an input of {}", size, to_string(x->shape()));
  const auto extent = [&](size_t axis) { return build.dimensions(x, axis, axis + 1); };
  const auto scaled = [&](const char* op, size_t axis, int64_t factor) {
    return build.add(op, {extent(axis), build.ints({factor})});
  };
  const auto shuffled = [&](const Values& parts, const Ints& order, const Values& result) {
    Value* moved = build.transpose(build.add("Reshape", {x, build.join(parts)}), order);
    return Values{build.add("Reshape", {moved, build.join(result)})};
  };
  Value* block = build.ints({size});
  const bool blocks_first = choice_of(node, "mode", {"DCR", "CRD"}) == 0;
  if (node.op == "SpaceToDepth") {
    Value* height = scaled("Div", 2, size);
    Value* width = scaled("Div", 3, size);
    return shuffled({extent(0), extent(1), height, block, width, block},
                    blocks_first ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4},
                    {extent(0), scaled("Mul", 1, size * size), height, width});
  }
  Value* channels = scaled("Div", 1, size * size);
  const Values result{extent(0), channels, scaled("Mul", 2, size), scaled("Mul", 3, size)};
  if (blocks_first)
    return shuffled({extent(0), block, block, channels, extent(2), extent(3)}, {0, 3, 4, 1, 5, 2},
                    result);
  return shuffled({extent(0), channels, block, block, extent(2), extent(3)}, {0, 1, 4, 2, 5, 3},
                  result);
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
       .infer = infer_from_dims<concat_dims>,
       .kernel = concat_kernel,
       .dims = concat_dims,
       .conditions = concat_conditions},
      {.name = "DepthToSpace",
       .attributes = {"blocksize", "mode"},
       .rewrite = rewrite_block_shuffle},
      {.name = "Expand",
       .min_inputs = 2,
       .max_inputs = 2,
       .infer = infer_from_dims<expand_dims>,
       .kernel = expand_kernel,
       .moves_elements = true,
       .dims = expand_dims,
       .conditions = expand_conditions,
       .settings = {1}},
      {.name = "SpaceToDepth",
       .attributes = {"blocksize", "mode"},
       .rewrite = rewrite_block_shuffle},
      {.name = "Tile",
       .min_inputs = 2,
       .max_inputs = 2,
       .infer = infer_from_dims<tile_dims>,
       .kernel = tile_kernel,
       .moves_elements = true,
       .dims = tile_dims,
       .settings = {1}},
      {.name = "Transpose",
       .attributes = {"perm"},
       .infer = infer_from_dims<transpose_dims>,
       .kernel = transpose_kernel,
       .moves_elements = true,
       .strided = transposed_read,
       .dims = transpose_dims},
  };
}

}  // namespace quantc::inline ops
