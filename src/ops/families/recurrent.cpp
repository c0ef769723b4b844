#include "ops/recurrent.h"

#include "kernels/generic/recurrent.h"
#include "ops/families.h"
#include "ops/shape_rules.h"
#include "support/text.h"

namespace quantc::inline ops {
namespace {

using kernels::Cell;
using kernels::GateFunction;

struct RecurrentShape {
  Cell cell;
  int64_t gates;
  int64_t directions;
  int64_t hidden;
  bool is_batch_first;
  Dim steps = 0;
  Dim batch = 0;

  explicit RecurrentShape(const Node& node) {
    const std::string name = node.attributes.get_or("cell", node.op);
    cell = name == "LSTM" ? Cell::kLstm : name == "GRU" ? Cell::kGru : Cell::kPlain;
    gates = static_cast<int64_t>(cell);
    directions = choice_of(node, "direction", {"forward", "reverse", "bidirectional"}) == 2 ? 2 : 1;
    const Dims x = dims_of(node.input(0));
    const Shape& r = node.input(2)->shape();
    if (x.size() != 3 || r.size() != 3 || r[2] < 1)
      fail_input("its input is {} and its recurrent weights {}, but both need three axes",
                 to_string(node.input(0)->shape()), to_string(r));
    hidden = r[2];
    is_batch_first = node.attributes.flag("layout");
    steps = x[is_batch_first ? 1 : 0];
    batch = x[is_batch_first ? 0 : 1];
  }

  Dims state() const {
    return is_batch_first ? Dims{batch, directions, hidden} : Dims{directions, batch, hidden};
  }

  /// What each input after the first must be.
  std::vector<Dims> operands(const Node& node) const {
    const int64_t rows = gates * hidden;
    const Dim depth = dims_of(node.input(0))[2];
    return {node.op == kRecurrent ? Dims{directions, rows} : Dims{directions, rows, depth},
            {directions, rows, hidden},
            {directions, 2 * rows},
            {batch},
            state(),
            state(),
            {directions, 3 * hidden}};
  }
};

void read_gate_functions(const Node& node, kernels::RecurrentParams& p) {
  const Strings usual = p.cell == Cell::kLstm  ? Strings{"Sigmoid", "Tanh", "Tanh"}
                        : p.cell == Cell::kGru ? Strings{"Sigmoid", "Tanh"}
                                               : Strings{"Tanh"};
  const Strings known{"sigmoid", "tanh", "relu", "hardsigmoid"};
  const Strings given = node.attributes.get_or("activations", Strings());
  const size_t count = usual.size() * p.directions;
  if (!given.empty() && given.size() < count)
    fail_input("it names {}, but needs {}", counted(given.size(), "activation"), count);
  size_t taken = 0;
  const auto term = [&](const char* attribute, float fallback) {
    const auto terms = node.attributes.get_or(attribute, std::vector<float>());
    return taken < terms.size() ? terms[taken] : fallback;
  };
  for (size_t i = 0; i < count; ++i) {
    const std::string& name = given.empty() ? usual[i % usual.size()] : given[i];
    const auto kind = std::ranges::find(known, lower_case(name)) - known.begin();
    if (kind == std::ssize(known)) fail_input("the activation {} is not supported", quote(name));
    p.functions[i / usual.size()][i % usual.size()] = {static_cast<GateFunction::Kind>(kind),
                                                       term("activation_alpha", 0.2F),
                                                       term("activation_beta", 0.5F)};
    taken += kind == GateFunction::kHardSigmoid ? 1 : 0;
  }
}

Sized<kernels::RecurrentParams> recurrent_params(const Node& node) {
  const RecurrentShape shape(node);
  const Attributes& attributes = node.attributes;
  Sized<kernels::RecurrentParams> p;
  p->cell = shape.cell;
  p.set(p->steps, shape.steps);
  p.set(p->batch, shape.batch);
  p.set(p->depth, dims_of(node.input(0))[2]);
  p->hidden = static_cast<int>(shape.hidden);
  p->directions = static_cast<int>(shape.directions);
  p->is_reversed = attributes.get_or<std::string>("direction", "") == "reverse" ? 1 : 0;
  p->is_batch_first = shape.is_batch_first ? 1 : 0;
  p->is_variant = attributes.flag("linear_before_reset") || attributes.flag("input_forget") ? 1 : 0;
  p->outputs = static_cast<int>(node.outputs().size());
  p->clip = attributes.real("clip", INFINITY);
  read_gate_functions(node, p.known);
  return p;
}

Dims sequence_dims(const Node& node) {
  const RecurrentShape s(node);
  return s.is_batch_first ? Dims{s.batch, s.steps, s.directions, s.hidden}
                          : Dims{s.steps, s.directions, s.batch, s.hidden};
}

Dims state_dims(const Node& node) { return RecurrentShape(node).state(); }

Types infer_recurrent(const Node& node) {
  const RecurrentShape shape(node);
  expect_dtype(node.input(0), {DType::kF32});
  if (node.attributes.integer("hidden_size", shape.hidden) != shape.hidden)
    fail_input("hidden_size does not match its weights, which have {}", shape.hidden);
  size_t position = 0;
  for (const Dims& wanted : shape.operands(node)) {
    const Value* input = node.input(++position);
    const bool is_int8 = position == 2 && node.op == kRecurrent;
    expect_dtype(input, {position == 4 ? DType::kS32 : is_int8 ? DType::kS8 : DType::kF32});
    if (input != nullptr && !may_equal(input->shape(), shape_of(wanted)))
      fail_input("its input {} is {}, but must be {}", position, to_string(input->shape()),
                 to_string(shape_of(wanted)));
  }
  recurrent_params(node);  // refuses unknown activations
  Types types(shape.cell == Cell::kLstm ? 3 : 2, {DType::kF32, shape_of(shape.state())});
  types[0].shape = shape_of(sequence_dims(node));
  return types;
}

void recurrent_conditions(const Node& node, Conditions& conditions) {
  size_t position = 0;
  for (const Dims& wanted : RecurrentShape(node).operands(node)) {
    const Value* input = node.input(++position);
    for (size_t i = 0; input != nullptr && i < wanted.size(); ++i)
      conditions.equal(dims_of(input)[i], wanted[i]);
  }
}

Dim recurrent_depth(const Node& node) {
  const RecurrentShape shape(node);
  return shape.gates * (shape.hidden + (node.op == kRecurrent ? 0 : dims_of(node.input(0))[2]));
}

template <bool Integer>
KernelCall recurrent_kernel(const Node& node) {
  const RecurrentShape shape(node);
  return portable_kernel<kernels::recurrent<Integer>>(
      "recurrent.h", CppName("recurrent", Integer), recurrent_params(node),
      task_count(open_multiply_adds(node), shape.directions * shape.batch),
      Dim(sizeof(float)) * kernels::RecurrentParams::kScratchVectors * shape.hidden);
}

Operator recurrent_operator(std::string_view name, size_t inputs,
                            std::vector<std::string_view> attributes) {
  attributes.insert(attributes.end(), {"activation_alpha", "activation_beta", "activations", "clip",
                                       "direction", "hidden_size", "layout"});
  return {.name = name,
          .min_inputs = 3,
          .max_inputs = inputs,
          .attributes = std::move(attributes),
          .infer = infer_recurrent,
          .kernel = name == kRecurrent ? recurrent_kernel<true> : recurrent_kernel<false>,
          .depth = recurrent_depth,
          .dims = sequence_dims,
          .later_dims = state_dims,
          .conditions = recurrent_conditions,
          .limits = "Activations Sigmoid, Tanh, Relu and HardSigmoid"};
}

}  // namespace

Operators recurrent_operators() {
  return {recurrent_operator("GRU", 6, {"linear_before_reset"}),
          recurrent_operator("LSTM", 8, {"input_forget"}), recurrent_operator("RNN", 6, {}),
          recurrent_operator(kRecurrent, 8, {"cell", "input_forget", "linear_before_reset"})};
}

}  // namespace quantc::inline ops
