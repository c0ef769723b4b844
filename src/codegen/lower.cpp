#include "codegen/lower.h"

#include "codegen/layers/layer.h"
#include "kernels/integer/pool.h"
#include "ops/operator.h"
#include "ops/window.h"

namespace quantc {
namespace {

class Lowering {
 public:
  explicit Lowering(const Target& target) : target_(target) {}

  Plan run(const Graph& graph) && {
    for (const Port& port : graph.inputs())
      layouts_.define_as(port.value, Form::kPlain, plan_.add_input(port.value->type.bytes()));
    for (const Node& node : graph.nodes()) lower_node(node);
    for (const Port& port : graph.outputs())
      plan_.add_output(layouts_.get(port.value, Form::kPlain), port.value->type.bytes());
    plan_.place_buffers();
    return std::move(plan_);
  }

 private:
  void lower_node(const Node& node) {
    if (node.op == kIntConv || node.op == kIntDense) {
      lower_layer(node, target_, layouts_, plan_);
    } else if (node.op == kIntAveragePool) {
      lower_average_pool(node);
    } else if (node.op == kQuantize) {
      lower_quantize(node);
    } else if (node.op == "MaxPool" && is_8bit(node.output()->dtype())) {
      const kernels::Window window = pool_window(node);
      add_map(node, integer_kernel("pool.h", "int_max_pool<Isa>", window, pool_tasks(window)),
              Form::kPixels, Form::kPixels);
    } else if (operator_of(node).is_view) {
      const bool stays_unsigned =
          is_8bit(node.output()->dtype()) && !layouts_.holds(node.input(0), Form::kPlain);
      const Form form = stays_unsigned ? Form::kRows : Form::kPlain;
      layouts_.define_as(node.output(), form, layouts_.get(node.input(0), form));
    } else {
      lower_portable(node);
    }
  }

  void lower_portable(const Node& node) {
    const Operator& op = operator_of(node);
    Plan::Buffers inputs;
    Plan::Buffers outputs;
    for (const Value* input : node.inputs()) inputs.push_back(layouts_.get(input, Form::kPlain));
    if (op.max_inputs != SIZE_MAX) inputs.resize(op.max_inputs);
    for (const Value* output : node.outputs())
      outputs.push_back(layouts_.define(output, Form::kPlain));
    plan_.add_step(node.name, op.kernel(node), std::move(inputs), std::move(outputs));
  }

  /// A step with one input and one output.
  void add_map(const Node& node, KernelCall call, Form input_form, Form output_form) {
    const Plan::Buffer input = layouts_.get(node.input(0), input_form);
    plan_.add_step(node.name, std::move(call), {input},
                   {layouts_.define(node.output(), output_form)});
  }

  static int pool_tasks(const kernels::Window& w) {
    constexpr int64_t kChannelsPerOperation = 16;
    return task_count(
        int64_t{w.batch} * w.output_pixels() * w.channels * w.taps() / kChannelsPerOperation,
        int64_t{w.batch} * w.y.output);
  }

  void lower_average_pool(const Node& node) {
    const Attributes& attributes = node.attributes;
    const OutputFormat format = OutputFormat::of(node);
    const kernels::AveragePoolParams params{
        pool_window(node),
        attributes.flag("count_include_pad") ? 1 : 0,
        stored_zero_point(node.input(0)->dtype(),
                          static_cast<int>(attributes.get<int64_t>("input_zero_point"))),
        attributes.get<float>("input_scale"),
        attributes.get<float>("output_scale"),
        output_params(format)};
    const std::string name = fmt::format("int_average_pool<Isa, {}>", stored_type(format));
    add_map(node, integer_kernel("pool.h", name, params, pool_tasks(params.window)), Form::kPixels,
            Form::kPixels);
  }

  void lower_quantize(const Node& node) {
    const auto reads_pixels = [](const Node* user) {
      return user->op == kIntConv || user->op == kIntAveragePool || user->op == "MaxPool";
    };
    const Form to =
        std::ranges::any_of(node.output()->users(), reads_pixels) ? Form::kPixels : Form::kRows;
    const Form from = layouts_.holds(node.input(0), Form::kPixels) ? Form::kPixels : Form::kPlain;
    const kernels::QuantizeFloatsParams params{
        Layouts::transposition(node.output()->shape(), from, to),
        node.attributes.get<float>("scale"), output_params(OutputFormat::of(node))};
    add_map(node,
            integer_kernel("convert.h", "quantize_floats<Isa>", params,
                           task_count(node.output()->type.count(), params.shape.runs())),
            from, to);
  }

  const Target& target_;
  Plan plan_;
  Layouts layouts_{plan_};
};

}  // namespace

Plan lower(const Graph& graph, const Target& target) { return Lowering(target).run(graph); }

}  // namespace quantc
