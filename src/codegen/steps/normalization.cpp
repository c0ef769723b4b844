#include "codegen/steps.h"
#include "kernels/integer/normalize.h"

namespace quantc {
namespace {

/// The node's further inputs follow the rows.
void add_row_step(const Lowering& to, const Node& node, size_t axis, const std::string& name) {
  const Rows input = to.layouts.rows(node.input(0), axis);
  Plan::Buffers inputs{input.buffer};
  for (const Value* terms : std::span(node.inputs()).subspan(1))
    inputs.push_back(to.layouts.plain(terms));
  const Rows output = to.layouts.define_rows(node.output(), axis);
  kernels::NormalizeParams params = normalize_params(node, axis);
  params.input_step = input.step;
  params.output_step = output.step;
  const int tasks = task_count(2 * node.output()->type.count(), params.rows);
  to.plan.add_step(node.name,
                   integer_kernel("normalize.h", name, params, tasks,
                                  sizeof(float) * params.length + kernels::kReadSlack),
                   std::move(inputs), {output.buffer});
}

}  // namespace

kernels::NormalizeParams normalize_params(const Node& node, size_t axis) {
  kernels::NormalizeParams p{};
  p.length = static_cast<int>(node.output()->shape()[axis]);
  p.rows = static_cast<int>(node.output()->type.count() / p.length);
  p.input_scale = node.attributes.get<float>("input_scale");
  p.constant = node.attributes.get<float>(node.op == kIntSoftmax ? "output_scale" : "epsilon");
  p.output = output_params(node);
  return p;
}

void lower_softmax(const Lowering& to, const Node& node) {
  add_row_step(to, node, static_cast<size_t>(node.attributes.get<int64_t>("axis")),
               fmt::format("int_softmax<{}, {}>", output_type(node),
                           is_8bit(node.input(0)->dtype()) ? "uint8_t" : "float"));
}

void lower_layer_norm(const Lowering& to, const Node& node) {
  add_row_step(to, node, last_axis(node.output()),
               fmt::format("int_layer_norm<{}>", output_type(node)));
}

void lower_float_norm(const Lowering& to, const FloatNorm& chain) {
  const Node& norm = *chain.norm;
  const Value* codes = chain.quantize->output();
  const auto length = static_cast<int>(codes->shape().back());
  const auto padded = [&](const Value* terms) {
    std::vector<float> values;
    if (terms != nullptr) values = terms->constant()->as_vector<float>();
    values.resize(length + kernels::kReadSlack / sizeof(float));
    return to.plan.add_constant(values);
  };
  const Plan::Buffers inputs{to.layouts.plain(chain.first()->input(0)),
                             to.layouts.plain(chain.sum != nullptr ? chain.sum->input(1) : nullptr),
                             padded(norm.input(1)), padded(norm.input(2))};
  const Rows output = to.layouts.define_rows(codes, last_axis(codes));
  Plan::Buffers outputs{output.buffer};
  if (chain.sum != nullptr) outputs.push_back(to.layouts.define_plain(chain.sum->output()));
  const kernels::FloatNormParams p{static_cast<int>(codes->type.count() / length),
                                   length,
                                   norm.attributes.real("epsilon", 1e-5F),
                                   chain.quantize->input(1)->constant()->as_vector<float>()[0],
                                   output.step,
                                   output_params(*chain.quantize)};
  to.plan.add_step(norm.name,
                   integer_kernel("normalize.h", "quantize_normalized<Isa>", p,
                                  task_count(8 * codes->type.count(), p.rows),
                                  sizeof(float) * length + kernels::kReadSlack),
                   inputs, outputs);
}

}  // namespace quantc
