#include "codegen/steps.h"
#include "kernels/integer/normalize.h"

namespace quantc {
namespace {

/// The node's further inputs follow the rows.
void add_row_step(const Lowering& to, const Node& node, size_t axis, const std::string& name,
                  float constant) {
  const Rows input = to.layouts.rows(node.input(0), axis);
  Plan::Buffers inputs{input.buffer};
  for (const Value* terms : std::span(node.inputs()).subspan(1))
    inputs.push_back(to.layouts.plain(terms));
  const Rows output = to.layouts.define_rows(node.output(), axis);
  const int64_t count = node.output()->type.count();
  const auto length = static_cast<int>(node.output()->shape()[axis]);
  const kernels::NormalizeParams params{
      static_cast<int>(count / length),          length,   input.step,         output.step,
      node.attributes.get<float>("input_scale"), constant, output_params(node)};
  to.plan.add_step(node.name,
                   integer_kernel("normalize.h", name, params, task_count(count, params.rows),
                                  sizeof(float) * length + kernels::kReadSlack),
                   std::move(inputs), {output.buffer});
}

}  // namespace

void lower_softmax(const Lowering& to, const Node& node) {
  add_row_step(to, node, static_cast<size_t>(node.attributes.get<int64_t>("axis")),
               fmt::format("int_softmax<{}, {}>", output_type(node),
                           is_8bit(node.input(0)->dtype()) ? "uint8_t" : "float"),
               node.attributes.get<float>("output_scale"));
}

void lower_layer_norm(const Lowering& to, const Node& node) {
  add_row_step(to, node, last_axis(node.output()),
               fmt::format("int_layer_norm<{}>", output_type(node)),
               node.attributes.get<float>("epsilon"));
}

}  // namespace quantc
