#include "codegen/steps.h"
#include "ops/operator.h"
#include "ops/shape_rules.h"

namespace quantc {
namespace {

View reshaped_view(const Lowering& to, const Node& node) {
  const Value* input = node.input(0);
  const Shape& shape = node.output()->shape();
  for (const View& view : to.layouts.stored(input)) {
    if (const auto steps = reshaped_steps(input->shape(), view.steps, shape))
      return {view.buffer, *steps, view.shifted};
  }
  const View dense = to.layouts.dense(input, to.layouts.stored(input).front().shifted);
  return {dense.buffer, dense_steps(shape), dense.shifted};
}

}  // namespace

bool lower_as_view(const Lowering& to, const Node& node) {
  const Operator& op = operator_of(node);
  if (op.is_view) {
    to.layouts.define_as(node.output(), reshaped_view(to, node));
    return true;
  }
  if (op.strided == nullptr || node.output()->type.count() == 0) return false;
  const View from = to.layouts.stored(node.input(0)).front();
  const auto read = op.strided(node, from.steps);
  if (read)
    to.layouts.define_as(node.output(), {from.buffer.advanced(read->origin, node.output()->dtype()),
                                         read->steps, from.shifted});
  return read.has_value();
}

}  // namespace quantc
