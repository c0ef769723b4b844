#include "kernels/generic/sequence.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

Types infer_identity(const Node& node) { return {node.input(0)->type}; }

Value* expand_identity(Builder& /*build*/, const Node& node) { return node.input(0); }

Types infer_dropout(const Node& node) {
  const Value* training = node.input(2);
  if (training != nullptr &&
      (training->constant() == nullptr || training->constant()->as_vector<int64_t>() != Ints{0})) {
    fail_input("it is in training mode; export the model in evaluation mode");
  }
  return infer_identity(node);
}

void upgrade_dropout(Graph& graph, Node& node, int /*opset*/) {
  attribute_to_input(graph, node, "ratio", 1);
}

Dims flatten_dims(const Node& node) {
  const Dims dims = dims_of(node.input(0));
  const int64_t given = node.attributes.integer("axis", 1);
  const size_t axis =
      given == std::ssize(dims) ? dims.size() : normalize_axis(given, node.input(0)->rank());
  return {product_of(std::span(dims).first(axis)), product_of(std::span(dims).subspan(axis))};
}

/// What a Reshape asks for, with the input's dimensions in place of the zeros that copy them.
Dims requested_dims(const Node& node, const Dims& input) {
  expect_dtype(node.input(1), {DType::kS64});
  expect_rank_at_least(node.input(1), 1);
  Dims dims = shape_argument(node.input(1), "shape");
  if (std::ranges::count_if(dims, [](const Dim& dim) { return dim.is(-1); }) > 1)
    fail_input("its shape has more than one -1");
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i].extent() < -1) fail_input("its shape holds {}", dims[i].number());
    if (!dims[i].is(0) || node.attributes.flag("allowzero")) continue;
    if (i >= input.size()) fail_input("its shape copies dimension {}, which the input lacks", i);
    dims[i] = input[i];
  }
  return dims;
}

Dims reshape_dims(const Node& node) {
  const Dims input = dims_of(node.input(0));
  Dims dims = requested_dims(node, input);
  Shape request(dims.size());
  std::ranges::transform(dims, request.begin(), &Dim::extent);
  element_count(request);  // refuses what is too large
  // One dimension follows from the others: the -1, or else the only one that is open.
  auto free = std::ranges::find_if(dims, [](const Dim& dim) { return dim.is(-1); });
  if (free == dims.end() && std::ranges::count(request, kUnknown) == 1)
    free = dims.begin() + (std::ranges::find(request, kUnknown) - request.begin());
  const Dim asked = free != dims.end() ? std::exchange(*free, 1) : Dim(1);
  // Empty dimensions on both sides cancel, so that an empty batch keeps its other dimensions.
  const bool cancel = asked.is(-1) && product_of(dims).is(0);
  const auto size = [&](Dims list) {
    std::erase_if(list, [&](const Dim& dim) { return cancel && dim.is(0); });
    return product_of(list);
  };
  const Dim have = size(input);
  const Dim want = size(dims);
  const bool fits =
      !have.is_known() || !want.is_known() ||
      (free == dims.end() ? have == want : want.is(0) || have.number() % want.number() == 0);
  if (!fits || (cancel && node.input(0)->type.count() > 0)) {
    fail_input("cannot reshape {} to {}; check the input's shape",
               to_string(node.input(0)->shape()), to_string(request));
  }
  if (free == dims.end()) return dims;
  const Dim rest = have / want;
  *free = asked.is(-1) || rest.is_known() || !asked.has_formula() ? rest : asked;
  return dims;
}

Dims squeeze_dims(const Node& node) {
  const Value* input = node.input(0);
  const bool all = node.input(1) == nullptr;
  if (all && !is_static(input->shape()))
    fail_input("it needs explicit axes, as its input {} has open dimensions",
               to_string(input->shape()));
  const auto dropped =
      axis_mask(all ? Ints{} : constant_integers(node.input(1), "axes"), input->rank());
  const Dims before = dims_of(input);
  Dims dims;
  for (size_t i = 0; i < dropped.size(); ++i) {
    const int64_t extent = input->shape()[i];
    if (dropped[i] && !may_equal(extent, 1)) fail_input("axis {} has size {}, not 1", i, extent);
    if (all ? extent != 1 : !dropped[i]) dims.push_back(before[i]);
  }
  return dims;
}

void squeeze_conditions(const Node& node, Conditions& conditions) {
  if (node.input(1) == nullptr) return;
  const Dims dims = dims_of(node.input(0));
  for (const int64_t axis : constant_integers(node.input(1), "axes"))
    conditions.equal(dims[normalize_axis(axis, node.input(0)->rank())], 1);
}

Dims unsqueeze_dims(const Node& node) {
  const Dims before = dims_of(node.input(0));
  const Ints axes = constant_integers(node.input(1), "axes");
  auto next = before.begin();
  Dims dims;
  for (const bool added : axis_mask(axes, static_cast<int>(before.size() + axes.size())))
    dims.push_back(added ? 1 : *next++);
  return dims;
}

void upgrade_axes(Graph& graph, Node& node, int /*opset*/) {
  attribute_to_input(graph, node, "axes", 1);
}

Dims chosen_dimensions(const Node& node) {
  const Dims shape = dims_of(node.input(0));
  const int64_t rank = std::ssize(shape);
  const auto position = [&](const char* name, int64_t fallback) {
    const int64_t given = node.attributes.integer(name, fallback);
    return std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank);
  };
  const int64_t start = position("start", 0);
  return {shape.begin() + start, shape.begin() + std::max(start, position("end", rank))};
}

Types infer_shape(const Node& node) {
  return {{DType::kS64, {std::ssize(chosen_dimensions(node))}}};
}

std::optional<Tensor> fold_shape(const Node& node) {
  const Shape dimensions = shape_of(chosen_dimensions(node));
  return is_static(dimensions) ? std::optional(Tensor::list(dimensions)) : std::nullopt;
}

Dims given_elements(const Node& node) { return node.attributes.get<Dims>("elements"); }

Types infer_sizes(const Node& node) {
  return {
      {dtype_from_onnx(node.attributes.get<int64_t>("to")), node.attributes.get<Ints>("shape")}};
}

KernelCall sizes_kernel(const Node& node) {
  static_assert(kMostTraced <= kernels::NumbersParams::kMost);
  Sized<kernels::NumbersParams> p;
  for (const Dim& element : given_elements(node)) {
    p.set(p->low_words[p->count], element);
    p.set(p->high_words[p->count++], element / (int64_t{1} << 32));
  }
  const auto call_for = [&]<class T>(T) {
    return portable_kernel<kernels::write_numbers<T>>(
        "sequence.h", CppName("write_numbers", cpp_name<T>()), p, 1);
  };
  const size_t bytes = info(node.output()->dtype()).size;
  if (bytes == 1) return call_for(uint8_t{});
  return bytes == 4 ? call_for(int32_t{}) : call_for(int64_t{});
}

}  // namespace

Operators view_operators() {
  return {
      {.name = "Dropout",
       .max_inputs = 3,
       .attributes = {"seed"},
       .infer = infer_dropout,
       .is_view = true,
       .expand = expand_identity,
       .upgrade = upgrade_dropout,
       .dims = dims_as_input,
       .limits = "No training mode, and no mask"},
      {.name = "Flatten",
       .attributes = {"axis"},
       .infer = infer_from_dims<flatten_dims>,
       .is_view = true,
       .dims = flatten_dims},
      {.name = "Identity",
       .infer = infer_identity,
       .is_view = true,
       .expand = expand_identity,
       .dims = dims_as_input},
      {.name = "Reshape",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"allowzero"},
       .infer = infer_from_dims<reshape_dims>,
       .is_view = true,
       .dims = reshape_dims},
      {.name = "Shape",
       .attributes = {"end", "start"},
       .infer = infer_shape,
       .fold = fold_shape,
       .elements = chosen_dimensions},
      {.name = kSizes,
       .min_inputs = 0,
       .max_inputs = 0,
       .attributes = {"elements", "shape", "to"},
       .infer = infer_sizes,
       .kernel = sizes_kernel,
       .fold = [](const Node&) { return std::optional<Tensor>(); },
       .elements = given_elements},
      {.name = "Squeeze",
       .max_inputs = 2,
       .infer = infer_from_dims<squeeze_dims>,
       .is_view = true,
       .upgrade = upgrade_axes,
       .dims = squeeze_dims,
       .conditions = squeeze_conditions},
      {.name = "Unsqueeze",
       .min_inputs = 2,
       .max_inputs = 2,
       .infer = infer_from_dims<unsqueeze_dims>,
       .is_view = true,
       .upgrade = upgrade_axes,
       .dims = unsqueeze_dims},
  };
}

}  // namespace quantc::inline ops
