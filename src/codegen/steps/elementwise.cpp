#include "kernels/integer/elementwise.h"

#include "codegen/steps.h"
#include "kernels/integer/convert.h"

namespace quantc {
namespace {

int walk_tasks(const Node& node, const kernels::Walk& walk) {
  return vector_tasks(node.output()->type.count(), walk.blocks());
}

/// The operand as if broadcast to `shape`. Along `axis` its elements adjoin, or are all one.
View broadcast_view(const Lowering& to, const Value* operand, const Shape& shape, size_t axis) {
  const size_t missing = shape.size() - operand->shape().size();
  View view =
      to.layouts.along(operand, axis >= missing ? std::optional(axis - missing) : std::nullopt);
  for (size_t i = 0; i < view.steps.size(); ++i) view.steps[i] *= operand->shape()[i] == 1 ? 0 : 1;
  view.steps.insert(view.steps.begin(), missing, 0);
  return view;
}

}  // namespace

void lower_table(const Lowering& to, const Node& node) {
  const size_t axis = to.layouts.run_axis(node.input(0));
  const View input = to.layouts.along(node.input(0), axis);
  const View output = to.layouts.define(node.output(), axis);
  std::vector<uint8_t> table;
  for (const int code : node.input(1)->constant()->as_vector<int>())
    table.push_back(stored_zero_point(node.output()->dtype(), code));
  const kernels::Walk walk = make_walk(node.output()->shape(), {output.steps, input.steps});
  to.plan.add_step(node.name,
                   integer_kernel("elementwise.h", "look_up<Isa>", walk, walk_tasks(node, walk)),
                   {input.buffer, to.plan.add_constant(table)}, {output.buffer});
}

void lower_affine(const Lowering& to, const Node& node) {
  const auto axis = static_cast<size_t>(node.attributes.get<int64_t>("axis"));
  const View input = to.layouts.along(node.input(0), axis);
  const View output = to.layouts.define(node.output(), axis);
  Ints term_steps(output.steps.size());
  term_steps[axis] = 1;
  const kernels::AffineParams params{
      make_walk(node.output()->shape(), {output.steps, input.steps, term_steps}),
      output_params(node)};
  to.plan.add_step(node.name,
                   integer_kernel("elementwise.h", fmt::format("affine<{}>", output_type(node)),
                                  params, walk_tasks(node, params.walk)),
                   {input.buffer, to.layouts.plain(node.input(1)), to.layouts.plain(node.input(2))},
                   {output.buffer});
}

void lower_combine(const Lowering& to, const Node& node) {
  const Shape& shape = node.output()->shape();
  // Both operations commute exactly, so the larger operand goes first and picks the layout.
  const size_t first = node.input(1)->type.count() > node.input(0)->type.count() ? 1 : 0;
  const std::array<size_t, 2> order{first, 1 - first};
  const Value* leader = node.input(first);
  const size_t axis = leader->rank() == 0
                          ? last_axis(node.output())
                          : to.layouts.run_axis(leader) + shape.size() - leader->shape().size();
  const View a = broadcast_view(to, leader, shape, axis);
  const View b = broadcast_view(to, node.input(order[1]), shape, axis);
  const View output = to.layouts.define(node.output(), axis);
  kernels::CombineParams params{
      make_walk(shape, {output.steps, a.steps, b.steps}), {}, {}, output_params(node)};
  const auto& multipliers = node.attributes.get<std::vector<float>>("multipliers");
  for (size_t i = 0; i < 2; ++i) {
    params.zero_points[i] =
        stored_zero_point(node.input(order.at(i))->dtype(),
                          node.attributes.get<Ints>("input_zero_points")[order.at(i)]);
    params.multipliers[i] = multipliers[order.at(i) % multipliers.size()];
  }
  const std::string name = fmt::format("combine<{}, {}>", output_type(node), node.op == kIntMul);
  to.plan.add_step(node.name,
                   integer_kernel("elementwise.h", name, params, walk_tasks(node, params.walk)),
                   {a.buffer, b.buffer}, {output.buffer});
}

void lower_quantize(const Lowering& to, const Node& node) {
  const size_t axis = to.layouts.run_axis(node.input(0));
  Ints scale_steps(node.output()->shape().size());
  if (node.attributes.has("axis")) scale_steps[node.attributes.get<int64_t>("axis")] = 1;
  const View input = to.layouts.along(node.input(0), axis);
  const View output = to.layouts.define(
      node.output(), to.layouts.placement().wants_pixels(node.output()) ? 1 : axis);
  const kernels::QuantizeFloatsParams params{
      make_walk(node.output()->shape(), {output.steps, input.steps, scale_steps}, 1),
      output_params(node)};
  Plan::Buffers inputs{input.buffer};
  for (const Value* terms : std::span(node.inputs()).subspan(1))
    inputs.push_back(to.layouts.plain(terms));
  const std::string name = fmt::format("quantize_floats<Isa, {}>", node.input(2) != nullptr);
  to.plan.add_step(node.name,
                   integer_kernel("convert.h", name, params, walk_tasks(node, params.walk)), inputs,
                   {output.buffer});
}

}  // namespace quantc
