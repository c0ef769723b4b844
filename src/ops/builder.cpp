#include "ops/builder.h"

#include "ops/operator.h"

namespace quantc {

Value* Builder::add(const std::string& op, const Values& inputs, Attributes attributes) {
  Node& node =
      graph_.add_node(op, name_, inputs, {name_ + "/" + op}, std::move(attributes), before_);
  assign_types(node);
  return node.output();
}

Value* Builder::constant(Tensor tensor, std::string_view role) {
  return graph_.add_constant(fmt::format("{}/{}", name_, role), std::move(tensor));
}

}  // namespace quantc
