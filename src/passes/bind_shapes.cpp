#include "passes/bind_shapes.h"

#include "passes/fold_constant.h"
#include "support/text.h"

namespace quantc::passes {

void set_input_shapes(Graph& graph, const std::vector<Shape>& shapes) {
  std::vector<std::string> descriptions;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Port& port = graph.inputs().at(i);
    element_count(shapes[i]);  // refuses what is too large
    port.value->type.shape = shapes[i];
    descriptions.push_back(fmt::format("{} as {}", quote(port.name), to_string(shapes[i])));
  }
  concerning("with " + join(descriptions, " and "), [&] { fold_constant(graph); });
}

Graph bind_shapes(const Graph& graph, const std::vector<Shape>& shapes) {
  Graph bound = graph.clone();
  set_input_shapes(bound, shapes);
  for (const Node& node : bound.nodes()) {
    for (const Value* output : node.outputs()) {
      if (!is_static(output->shape()))
        fail_input("{}: its shape depends on the data, which is not supported", describe(node));
    }
  }
  return bound;
}

}  // namespace quantc::passes
