#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc {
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

Types infer_flatten(const Node& node) {
  const Value* input = node.input(0);
  const int64_t given = node.attributes.integer("axis", 1);
  const size_t axis =
      given == input->rank() ? input->shape().size() : normalize_axis(given, input->rank());
  return {{input->dtype(),
           {extent_of(input->shape(), 0, axis),
            extent_of(input->shape(), axis, input->shape().size())}}};
}

Shape reshaped(const Shape& input, const Ints& request, bool allow_zero) {
  if (std::ranges::count(request, -1) > 1) fail_input("its shape has more than one -1");
  // Dimensions that are copied cancel out, so -1 can be known even beside an open batch.
  Shape rest_of_input = input;
  Shape rest_of_result = request;
  Shape result = request;
  for (size_t i = 0; i < request.size(); ++i) {
    if (request[i] < -1) fail_input("its shape holds {}", request[i]);
    if (request[i] == -1) rest_of_result[i] = 1;
    if (request[i] != 0 || allow_zero) continue;
    if (i >= input.size()) fail_input("its shape copies dimension {}, which the input lacks", i);
    result[i] = input[i];
    rest_of_input[i] = rest_of_result[i] = 1;
  }
  const int64_t have = element_count(rest_of_input);
  const int64_t want = element_count(rest_of_result);
  if (have == kUnknown) return result;
  const auto free = std::ranges::find(request, -1);
  if (free == request.end() ? have != want : want == 0 || have % want != 0) {
    fail_input("cannot reshape {} to {}; check the input's shape", to_string(input),
               to_string(request));
  }
  if (free != request.end()) result[static_cast<size_t>(free - request.begin())] = have / want;
  return result;
}

Types infer_reshape(const Node& node) {
  const Value* input = node.input(0);
  const Value* request = node.input(1);
  expect_dtype(request, {DType::kS64});
  if (request->rank() != 1 || request->shape()[0] == kUnknown ||
      request->shape()[0] > kernels::kMaxRank) {
    fail_input("its shape must be a list of at most {} numbers, of known length",
               kernels::kMaxRank);
  }
  if (request->constant() == nullptr)
    return {{input->dtype(), Shape(static_cast<size_t>(request->shape()[0]), kUnknown)}};
  return {{input->dtype(), reshaped(input->shape(), constant_integers(request, "shape"),
                                    node.attributes.flag("allowzero"))}};
}

Types infer_squeeze(const Node& node) {
  const Value* input = node.input(0);
  const bool all = node.input(1) == nullptr;
  if (all && !is_static(input->shape()))
    fail_input("it needs explicit axes, as its input {} has open dimensions",
               to_string(input->shape()));
  const auto dropped =
      axis_mask(all ? Ints{} : constant_integers(node.input(1), "axes"), input->rank());
  Shape shape;
  for (size_t i = 0; i < dropped.size(); ++i) {
    const int64_t extent = input->shape()[i];
    if (dropped[i] && !may_equal(extent, 1)) fail_input("axis {} has size {}, not 1", i, extent);
    if (all ? extent != 1 : !dropped[i]) shape.push_back(extent);
  }
  return {{input->dtype(), shape}};
}

Types infer_unsqueeze(const Node& node) {
  const Value* input = node.input(0);
  const Ints axes = constant_integers(node.input(1), "axes");
  auto next = input->shape().begin();
  Shape shape;
  for (const bool added : axis_mask(axes, input->rank() + static_cast<int>(axes.size())))
    shape.push_back(added ? 1 : *next++);
  return {{input->dtype(), shape}};
}

void upgrade_axes(Graph& graph, Node& node, int /*opset*/) {
  attribute_to_input(graph, node, "axes", 1);
}

Ints chosen_dimensions(const Node& node) {
  const Shape& shape = node.input(0)->shape();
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
  const Ints dimensions = chosen_dimensions(node);
  return is_static(dimensions) ? std::optional(Tensor::list(dimensions)) : std::nullopt;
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
       .upgrade = upgrade_dropout},
      {.name = "Flatten", .attributes = {"axis"}, .infer = infer_flatten, .is_view = true},
      {.name = "Identity", .infer = infer_identity, .is_view = true, .expand = expand_identity},
      {.name = "Reshape",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"allowzero"},
       .infer = infer_reshape,
       .is_view = true},
      {.name = "Shape", .attributes = {"end", "start"}, .infer = infer_shape, .fold = fold_shape},
      {.name = "Squeeze",
       .max_inputs = 2,
       .infer = infer_squeeze,
       .is_view = true,
       .upgrade = upgrade_axes},
      {.name = "Unsqueeze",
       .min_inputs = 2,
       .max_inputs = 2,
       .infer = infer_unsqueeze,
       .is_view = true,
       .upgrade = upgrade_axes},
  };
}

}  // namespace quantc
