#include "passes/bind_shapes.h"

#include "ops/shape_rules.h"
#include "passes/bound_sizes.h"
#include "passes/fold_constant.h"
#include "support/text.h"

namespace quantc::passes {

namespace {

void fix_axes(Graph& graph, const AxisSizes& sizes) {
  for (Node* node : graph.node_list()) {
    if (node->op != kSizes) continue;
    Dims elements = node->attributes.get<Dims>("elements");
    for (Dim& element : elements) element = element.at(sizes);
    node->attributes.set("elements", elements);
  }
  std::erase_if(graph.open.axes, [&](const OpenAxis& axis) { return sizes.contains(axis.name); });
  graph.open.conditions = graph.open.conditions.at(sizes);
}

}  // namespace

AxisSizes axis_sizes(const Graph& graph, const std::vector<Shape>& shapes) {
  AxisSizes sizes;
  const Signature inputs = named_signature(graph.inputs());
  for (size_t i = 0; i < shapes.size(); ++i) {
    for (size_t axis = 0; axis < std::min(shapes[i].size(), inputs.at(i).dims.size()); ++axis) {
      const std::string& name = inputs[i].dims[axis];
      if (!name.empty() && shapes[i][axis] != kUnknown) sizes[name] = shapes[i][axis];
    }
  }
  return sizes;
}

std::vector<Shape> input_shapes_at(const Graph& graph, const AxisSizes& sizes) {
  std::vector<Shape> shapes;
  for (const Port& port : graph.inputs()) {
    Shape& shape = shapes.emplace_back();
    for (const Dim& dim : dims_of(port.value)) shape.push_back(dim.at(sizes).extent());
  }
  return shapes;
}

void write_out_sizes(Graph& graph) {
  for (Node* node : graph.node_list()) {
    Value* result = node->output();
    const Trace& trace = result->trace;
    if (!trace.sample || node->outputs().size() != 1 || holds_codes(result->dtype()) ||
        result->dtype() == DType::kF16 || !std::ranges::all_of(trace.elements, &Dim::has_formula))
      continue;
    turn_into(*node, std::string(kSizes), {},
              {{"elements", trace.elements},
               {"shape", result->shape()},
               {"to", info(result->dtype()).onnx_code}});
  }
  fold_constant(graph);
}

void set_input_shapes(Graph& graph, const std::vector<Shape>& shapes) {
  std::vector<std::string> descriptions;
  fix_axes(graph, axis_sizes(graph, shapes));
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
  bound_sizes(bound);
  for (const Node& node : bound.nodes()) {
    for (const Value* output : node.outputs()) {
      if (!is_static(output->shape()))
        fail_input("{}: its shape depends on the data, and has no bound", describe(node));
    }
  }
  return bound;
}

}  // namespace quantc::passes
