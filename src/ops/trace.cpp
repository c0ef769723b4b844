#include "ops/trace.h"

#include <numeric>

#include "ops/open_element.h"
#include "ops/shape_rules.h"
#include "support/text.h"

namespace quantc::inline ops {
namespace {

bool is_short(const Value* value) {
  return is_static(value->shape()) && value->type.count() <= kMostTraced;
}

/// A symbol for one of the value's own dimensions or, past kMaxRank, elements.
Dim own_symbol(const Value* value, size_t slot, bool is_size) {
  return Dim::opaque(value->id() * (kernels::kMaxRank + kMostTraced) + slot + 1, is_size);
}

/// A float16 counts as 0: only whether it is known matters, and its value is in the sample.
Dims as_elements(const Tensor& tensor) {
  if (tensor.dtype() == DType::kF16) return Dims(tensor.count());
  return as_dims(tensor.dtype() == DType::kF32
                     ? Tensor({DType::kS32, tensor.shape()}, tensor.bytes()).as_vector<int64_t>()
                     : tensor.as_vector<int64_t>());
}

/// Runs the node on its inputs' samples, which is right wherever it reads only known elements.
Tensor evaluate_samples(const Node& node, const Tensors& leading = {}) {
  Tensors samples = leading;
  for (size_t i = samples.size(); i < node.inputs().size(); ++i)
    samples.push_back(node.input(i) != nullptr ? sample_of(node.input(i)) : Tensor());
  std::vector<const Tensor*> inputs;
  for (size_t i = 0; i < samples.size(); ++i)
    inputs.push_back(node.input(i) != nullptr ? &samples[i] : nullptr);
  return evaluate(node, inputs).at(0);
}

bool known_from(const Node& node, size_t first) {
  return std::all_of(node.inputs().begin() + static_cast<ptrdiff_t>(first), node.inputs().end(),
                     [](const Value* v) { return v == nullptr || known_tensor(v) != nullptr; });
}

bool short_up_to(const Node& node, size_t end) {
  return std::all_of(node.inputs().begin(), node.inputs().begin() + static_cast<ptrdiff_t>(end),
                     [](const Value* v) { return v != nullptr && is_short(v); });
}

/// Learns where each element goes by running the node on positions in place of its first inputs.
Dims moved_elements(const Node& node, size_t data_inputs) {
  Dims pool;
  Tensors positions;
  for (size_t i = 0; i < data_inputs; ++i) {
    const Dims elements = elements_of(node.input(i));
    Ints numbers(elements.size());
    std::iota(numbers.begin(), numbers.end(), pool.size());
    positions.push_back(Tensor::from_integers(node.input(i)->type, numbers));
    pool.insert(pool.end(), elements.begin(), elements.end());
  }
  Dims moved;
  for (const int64_t position : evaluate_samples(node, positions).as_vector<int64_t>())
    moved.push_back(pool.at(static_cast<size_t>(position)));
  return moved;
}

void trace_pointwise(const Node& node, Trace& trace) {
  const Shape& shape = node.output()->shape();
  const Tensor sample = evaluate_samples(node);
  trace.elements = as_elements(sample);
  std::vector<Dims> operands(trace.elements.size());
  for (const Value* input : node.inputs()) {
    const Dims elements = elements_of(input);
    // A Clip's bound is one number, whatever its rank.
    const Dims own = elements.size() == 1 ? Dims{} : dims_of(input);
    const auto strides = broadcast_strides(as_dims(shape), {own})[0].known;
    for (size_t i = 0; i < operands.size(); ++i)
      operands[i].push_back(elements[static_cast<size_t>(strides.offset(static_cast<int>(i)))]);
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!std::ranges::all_of(operands[i], &Dim::is_known))
      trace.elements[i] = open_element(node, operands[i]);
  }
  if (sample.dtype() == DType::kF16) trace.sample = sample;
}

void trace_elements(const Node& node, const Operator& op, Trace& trace) {
  const bool runs = can_evaluate(node);
  const size_t all = node.inputs().size();
  const size_t data_inputs = node.op == "Concat" ? all : 1;
  const bool moves = op.is_view || op.moves_elements || node.op == "Concat";
  if (runs && !node.inputs().empty() && known_from(node, 0)) {
    trace.sample = evaluate_samples(node);
    trace.elements = as_elements(*trace.sample);
  } else if (op.elements != nullptr) {
    trace.elements = op.elements(node);
  } else if (runs && op.is_pointwise && short_up_to(node, all)) {
    trace_pointwise(node, trace);
  } else if (moves && node.output()->dtype() != DType::kBool && short_up_to(node, data_inputs) &&
             known_from(node, data_inputs)) {
    trace.elements = moved_elements(node, data_inputs);
    trace.sample = evaluate_samples(node);
  }
}

/// Gives each anonymous element a symbol, and the elements their sample.
void complete_elements(Value* value) {
  Trace& trace = value->trace;
  Ints numbers;
  for (Dim& element : trace.elements) {
    if (element.is_anonymous())
      element = own_symbol(value, kernels::kMaxRank + numbers.size(), element.is_size());
    numbers.push_back(element.number());
  }
  if (trace.sample || std::ssize(numbers) != value->type.count()) return;
  trace.sample = value->dtype() == DType::kF32
                     ? Tensor(value->type,
                              Tensor::from_integers({DType::kS32, value->shape()}, numbers).bytes())
                     : Tensor::from_integers(value->type, numbers);
}

Dims pointwise_dims(const Node& node) {
  Dims dims;
  for (const Value* input : node.inputs()) {
    if (input != nullptr) dims = broadcast_dims(dims, dims_of(input));
  }
  return dims;
}

Signature usual_signature(const Graph& graph, const std::vector<Port>& ports) {
  Signature signature = named_signature(ports);
  for (size_t i = 0; i < ports.size(); ++i)
    signature[i].type.shape = graph.open.usual(dims_of(ports[i].value));
  return signature;
}

}  // namespace

void trace_node(Node& node) {
  const Operator& op = operator_of(node);
  // Dequantized weights must not pass for known: folding what reads them would erase the integers.
  const bool from_shapes =
      op.fold != nullptr ||
      (node.op != "DequantizeLinear" && std::ranges::all_of(node.inputs(), follows_from_shapes));
  for (Value* output : node.outputs()) output->trace = {.from_shapes = from_shapes};
  Value* result = node.output();
  if (!is_static(result->shape())) {
    if (op.is_pointwise) result->trace.dims = pointwise_dims(node);
    if (op.dims != nullptr) result->trace.dims = op.dims(node);
    for (Value* output : std::span(node.outputs()).subspan(1))
      output->trace.dims = op.later_dims != nullptr ? op.later_dims(node) : result->trace.dims;
  } else if (from_shapes && is_short(result)) {
    trace_elements(node, op, result->trace);
    complete_elements(result);
  }
}

Dims dims_of(const Value* value) {
  const Shape& shape = value->shape();
  const Dims& traced = value->trace.dims;
  Dims dims(shape.begin(), shape.end());
  for (size_t i = 0; i < dims.size(); ++i) {
    if (shape[i] != kUnknown) continue;
    const bool is_traced = traced.size() == dims.size() && !traced[i].is_anonymous();
    dims[i] = is_traced ? traced[i].as_size() : own_symbol(value, i, true);
  }
  return dims;
}

Signature named_signature(const std::vector<Port>& ports) {
  Signature signature = signature_of(ports);
  for (size_t i = 0; i < ports.size(); ++i) {
    for (const Dim& dim : dims_of(ports[i].value)) {
      const bool is_axis = dim.atom() != nullptr && dim.atom()->operation == Operation::kAxis;
      if (dim.depends_on_data()) signature[i].bounded.push_back(signature[i].dims.size());
      signature[i].dims.push_back(dim.is_known() ? ""
                                  : is_axis      ? dim.atom()->axis
                                                 : to_string(dim));
    }
  }
  return signature;
}

Signature usual_inputs(const Graph& graph) { return usual_signature(graph, graph.inputs()); }

Signature usual_outputs(const Graph& graph) {
  Signature signature = usual_signature(graph, graph.outputs());
  signature.resize(signature.size() - graph.bounded.size());
  for (const auto& [output, axes] : graph.bounded) signature[output].bounded = axes;
  std::unordered_set<const Node*> ranked;
  for (const Node& node : graph.nodes()) {
    const auto is_ranked = [&](const Value* x) {
      return x != nullptr && ranked.contains(x->producer());
    };
    if (node.op == "TopK" || node.op.ends_with("NonMaxSuppression") ||
        std::ranges::any_of(node.inputs(), is_ranked))
      ranked.insert(&node);
  }
  for (size_t i = 0; i < signature.size(); ++i)
    signature[i].is_ranked = ranked.contains(graph.outputs()[i].value->producer());
  return signature;
}

const Tensor* known_tensor(const Value* value) {
  if (value->constant() != nullptr) return value->constant();
  const Trace& trace = value->trace;
  return trace.sample && std::ranges::all_of(trace.elements, &Dim::is_known) ? &*trace.sample
                                                                             : nullptr;
}

Dims elements_of(const Value* value) {
  if (value->constant() != nullptr) return as_elements(*value->constant());
  if (value->trace.sample) return value->trace.elements;
  Dims unknown(static_cast<size_t>(value->type.count()), Dim::any_number());
  return unknown;
}

Tensor sample_of(const Value* value) {
  if (value->constant() != nullptr) return *value->constant();
  return value->trace.sample.value_or(Tensor(value->type));
}

void expect_independent_of_data(const Value* value, std::string_view role) {
  if (follows_from_shapes(value)) return;
  fail_input(
      "the tensor {} gives its {} and depends on the data, but every shape must follow from the "
      "inputs' shapes; make it a constant",
      quote(value->name()), role);
}

Dims shape_argument(const Value* value, std::string_view role) {
  expect_dtype(value, {DType::kS64, DType::kS32});
  expect_independent_of_data(value, role);
  if (value->rank() > 1 || !is_short(value)) {
    fail_input("its {} must be a short list of known length, not {}", role, to_string(value->type));
  }
  return elements_of(value);
}

Dims broadcast_dims(const Dims& a, const Dims& b) {
  Dims result = a.size() >= b.size() ? a : b;
  for (size_t i = 1; i <= std::min(a.size(), b.size()); ++i)
    result[result.size() - i] = Dim::of(Operation::kBroadcast, a[a.size() - i], b[b.size() - i]);
  return result;
}

Dims dims_as_input(const Node& node) { return dims_of(node.input(0)); }

}  // namespace quantc::inline ops
