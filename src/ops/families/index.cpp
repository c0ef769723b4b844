#include "kernels/generic/index.h"

#include "ops/builder.h"
#include "ops/copy_kernels.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

using SizedSlices = Sized<kernels::IndexedSlices>;

kernels::Indices indices_of(const Node& node) {
  return {node.input(1)->dtype() == DType::kS64 ? 1 : 0};
}

/// `extents` are those of the axes that consecutive indices refer to, over and over.
void check_indices(const Node& node, const Shape& extents) {
  expect_dtype(node.input(1), {DType::kS64, DType::kS32});
  const int64_t count = node.input(1)->type.count();
  if (count > 0 && std::ranges::count(extents, 0) > 0) fail_input("it indexes an empty axis");
  const Tensor* known = node.input(1)->constant();
  if (known == nullptr) return;
  size_t position = 0;
  for (const int64_t index : known->as_vector<int64_t>()) {
    const int64_t extent = extents[position++ % extents.size()];
    if (extent != kUnknown && (index < -extent || index >= extent))
      fail_input("index {} is outside an axis of size {}", index, extent);
  }
}

size_t indexed_axis(const Node& node) {
  return normalize_axis(node.attributes.integer("axis", 0), node.input(0)->rank());
}

Dims gather_dims(const Node& node) {
  const size_t axis = indexed_axis(node);
  check_indices(node, {node.input(0)->shape()[axis]});
  Dims dims = dims_of(node.input(0));
  const Dims indices = dims_of(node.input(1));
  dims.insert(dims.erase(dims.begin() + static_cast<ptrdiff_t>(axis)), indices.begin(),
              indices.end());
  return dims;
}

/// Indices that count positions, as into a table of position codes, bound the axis that they count.
void gather_conditions(const Node& node, Conditions& conditions) {
  const Dim extent = dims_of(node.input(0))[indexed_axis(node)];
  const Value* indices = node.input(1);
  for (const Node* source = indices->producer();
       source != nullptr && (operator_of(*source).is_view || source->op == "Expand");
       source = indices->producer())
    indices = source->input(0);
  Dims known;
  if (const Tensor* constant = indices->constant(); constant != nullptr && constant->count() > 0) {
    const auto [least, most] = std::ranges::minmax(constant->as_vector<int64_t>());
    known = {least, most};
  } else if (const Node* range = produced_by(indices, "Range")) {
    const Dim first = elements_of(range->input(0))[0];
    known = {first, first + (count_of(indices) - 1) * elements_of(range->input(2))[0]};
  }
  for (const Dim& index : known) {
    conditions.at_least(extent, index + 1);
    conditions.at_least(extent + index, 0);
  }
}

/// One constant index picks a slice.
std::optional<StridedRead> gathered_read(const Node& node, const Dims& strides) {
  const Tensor* indices = node.input(1)->constant();
  if (indices == nullptr || indices->count() != 1) return std::nullopt;
  const size_t axis = indexed_axis(node);
  const int64_t index = indices->as_vector<int64_t>()[0];
  StridedRead read{strides,
                   (index + (index < 0 ? dims_of(node.input(0))[axis] : 0)) * strides[axis]};
  read.strides.insert(read.strides.erase(read.strides.begin() + static_cast<ptrdiff_t>(axis)),
                      indices->shape().size(), 0);
  return read;
}

KernelCall gather_kernel(const Node& node) {
  const Dims data = dims_of(node.input(0));
  const size_t axis = indexed_axis(node);
  const Dim indices = count_of(node.input(1));
  const auto params =
      Sized<kernels::GatherParams>::of(lines_along(data, axis), indices_of(node), indices);
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::gather<T>>(
        "index.h", CppName("gather", cpp_name<T>()), params,
        task_count(count_of(node.output()), extent_of(data, 0, axis) * indices));
  });
}

/// The shape of what the ...Elements operators read or write.
Dims indexed_elements_dims(const Node& node) {
  const Shape& data = node.input(0)->shape();
  const Shape& indices = node.input(1)->shape();
  const size_t axis = indexed_axis(node);
  bool fits = indices.size() == data.size();
  for (size_t i = 0; fits && i < data.size(); ++i)
    fits = i == axis || data[i] == kUnknown || indices[i] <= data[i];
  if (!fits)
    fail_input("indices of shape {} do not suit data of {}", to_string(indices), to_string(data));
  check_indices(node, {data[axis]});
  return dims_of(node.input(1));
}

/// A scatter's updates are shaped as `indexed`.
void require_updates(const Node& node, const Dims& indexed, Conditions& conditions) {
  for (size_t i = 0; node.input(2) != nullptr && i < indexed.size(); ++i)
    conditions.equal(dims_of(node.input(2))[i], indexed[i]);
}

void indexed_elements_conditions(const Node& node, Conditions& conditions) {
  const Dims indices = dims_of(node.input(1));
  for (size_t i = 0; i < indices.size(); ++i) {
    if (i != indexed_axis(node)) conditions.at_least(dims_of(node.input(0))[i], indices[i]);
  }
  require_updates(node, indices, conditions);
}

SizedSlices indexed_elements(const Node& node) {
  const size_t axis = indexed_axis(node);
  const Dims data = dims_of(node.input(0));
  Dims strides = dense_strides(data);
  const auto indexed = make_strides({data[axis]}, {std::exchange(strides[axis], 0)});
  return SizedSlices::of(make_strides(dims_of(node.input(1)), strides), indexed, indices_of(node),
                         1);
}

/// The shape of what the ...ND operators read or write.
Dims indexed_slices_dims(const Node& node) {
  expect_rank_at_least(node.input(1), 1);
  const Shape& data = node.input(0)->shape();
  const Shape& indices = node.input(1)->shape();
  const int64_t batch = node.attributes.integer("batch_dims", 0);
  const int64_t depth = indices.back();
  if (batch < 0 || batch >= std::ssize(indices) || depth < 1 || batch + depth > std::ssize(data) ||
      !may_equal(Shape(data.begin(), data.begin() + batch),
                 Shape(indices.begin(), indices.begin() + batch))) {
    fail_input("indices of shape {} do not suit data of {}", to_string(indices), to_string(data));
  }
  check_indices(node, {data.begin() + batch, data.begin() + batch + depth});
  Dims dims = dims_of(node.input(1));
  dims.pop_back();
  const Dims all = dims_of(node.input(0));
  dims.insert(dims.end(), all.begin() + batch + depth, all.end());
  return dims;
}

void indexed_slices_conditions(const Node& node, Conditions& conditions) {
  for (int64_t i = 0; i < node.attributes.integer("batch_dims", 0); ++i)
    conditions.equal(dims_of(node.input(0))[i], dims_of(node.input(1))[i]);
  require_updates(node, indexed_slices_dims(node), conditions);
}

SizedSlices indexed_slices(const Node& node) {
  const Dims data = dims_of(node.input(0));
  const Dims strides = dense_strides(data);
  Dims entries = dims_of(node.input(1));
  const int64_t batch = node.attributes.integer("batch_dims", 0);
  const int64_t end = batch + entries.back().number();
  entries.pop_back();
  Dims entry_strides(strides.begin(), strides.begin() + batch);
  entry_strides.resize(entries.size());
  return SizedSlices::of(make_strides(entries, entry_strides),
                         make_strides({data.begin() + batch, data.begin() + end},
                                      {strides.begin() + batch, strides.begin() + end}),
                         indices_of(node), extent_of(data, static_cast<size_t>(end), data.size()));
}

template <SizedSlices (*Slices)(const Node&)>
KernelCall gather_slices_kernel(const Node& node) {
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::gather_slices<T>>(
        "index.h", CppName("gather_slices", cpp_name<T>()), Slices(node),
        task_count(count_of(node.output()), count_of(node.input(1))));
  });
}

kernels::ScatterReduction scatter_reduction(const Node& node) {
  return static_cast<kernels::ScatterReduction>(
      choice_of(node, "reduction", {"none", "add", "mul"}));
}

template <Dims (*UpdateDims)(const Node&)>
Types infer_scatter(const Node& node) {
  const Value* updates = node.input(2);
  expect_dtype(updates, {node.input(0)->dtype()});
  if (scatter_reduction(node) != kernels::ScatterReduction::kNone) expect_numeric(updates);
  const Shape wanted = shape_of(UpdateDims(node));
  if (!may_equal(updates->shape(), wanted))
    fail_input("its updates have shape {}, but need {}", to_string(updates->shape()),
               to_string(wanted));
  return {node.input(0)->type};
}

template <SizedSlices (*Slices)(const Node&)>
KernelCall scatter_kernel(const Node& node) {
  const auto params = Sized<kernels::ScatterParams>::of(Slices(node), count_of(node.output()),
                                                        scatter_reduction(node));
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::scatter_slices<T>>(
        "index.h", CppName("scatter_slices", cpp_name<T>()), params, 1);
  });
}

/// Opset 29 added int32 indices.
void upgrade_nd_indices(Graph& graph, Node& node, int /*opset*/) {
  if (node.input(1) != nullptr && node.input(1)->dtype() == DType::kS32)
    Graph::set_input(node, 1, Builder(graph, node).cast(node.input(1), DType::kS64));
}

Values rewrite_scatter(Builder& build, const Node& node) {
  return {build.add("ScatterElements", node.inputs(), node.attributes)};
}

}  // namespace

Operators index_operators() {
  return {
      {.name = "Gather",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"axis"},
       .infer = infer_from_dims<gather_dims>,
       .kernel = gather_kernel,
       .moves_elements = true,
       .strided = gathered_read,
       .dims = gather_dims,
       .conditions = gather_conditions},
      {.name = "GatherElements",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"axis"},
       .infer = infer_from_dims<indexed_elements_dims>,
       .kernel = gather_slices_kernel<indexed_elements>,
       .moves_elements = true,
       .dims = indexed_elements_dims,
       .conditions = indexed_elements_conditions},
      {.name = "GatherND",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"batch_dims"},
       .infer = infer_from_dims<indexed_slices_dims>,
       .kernel = gather_slices_kernel<indexed_slices>,
       .upgrade = upgrade_nd_indices,
       .moves_elements = true,
       .dims = indexed_slices_dims,
       .conditions = indexed_slices_conditions},
      {.name = "Scatter",
       .min_inputs = 3,
       .max_inputs = 3,
       .attributes = {"axis"},
       .rewrite = rewrite_scatter},
      {.name = "ScatterElements",
       .min_inputs = 3,
       .max_inputs = 3,
       .attributes = {"axis", "reduction"},
       .infer = infer_scatter<indexed_elements_dims>,
       .kernel = scatter_kernel<indexed_elements>,
       .dims = dims_as_input,
       .conditions = indexed_elements_conditions,
       .limits = "No reduction max or min"},
      {.name = "ScatterND",
       .min_inputs = 3,
       .max_inputs = 3,
       .attributes = {"reduction"},
       .infer = infer_scatter<indexed_slices_dims>,
       .kernel = scatter_kernel<indexed_slices>,
       .upgrade = upgrade_nd_indices,
       .dims = dims_as_input,
       .conditions = indexed_slices_conditions,
       .limits = "No reduction max or min"},
  };
}

}  // namespace quantc::inline ops
