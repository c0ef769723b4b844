#include "quantize/write/workarounds.h"

#include <numeric>

#include "ops/builder.h"
#include "ops/operator.h"
#include "passes/fold_constant.h"
#include "qdq/patterns.h"
#include "quantize/rescale/rescale.h"

namespace quantc::quantization {

namespace {

void take_over_padded_stride(Graph& graph, Node& conv) {
  const Ints strides = conv.attributes.get_or("strides", Ints{1});
  if (element_count(std::span(conv.input(1)->shape()).subspan(2)) > 1 ||
      std::ranges::max(strides) == 1 ||
      std::ranges::max(conv.attributes.get_or("pads", Ints{0})) == 0)
    return;
  Builder build(graph, conv);
  Ints axes(strides.size());
  std::iota(axes.begin(), axes.end(), 2);
  Value* padded = pad_first(build, conv);
  Graph::set_input(conv, 0,
                   build.add("Slice", {padded, build.ints(Ints(axes.size(), 0)),
                                       build.ints(Ints(axes.size(), INT32_MAX)), build.ints(axes),
                                       build.ints(strides)}));
  conv.attributes.erase("strides");
}

/// An average that counts its padding is one that does not, times the share of each window inside.
void take_over_counted_padding(Graph& graph, Node& pool) {
  const Node* source = produced_by(pool.input(0), "DequantizeLinear");
  if (!pool.attributes.flag("count_include_pad") ||
      std::ranges::max(pool.attributes.get_or("pads", Ints{0})) == 0 || source == nullptr ||
      source->input(2)->constant()->as_vector<int>().at(0) == 0)
    return;
  Builder build(graph, pool);
  Value* image = pool.input(0);
  Value* ones = build.add(
      "Expand", {build.scalar(1),
                 build.join({build.ints({1, 1}), build.dimensions(image, 2, image->rank())})});
  Value* shares = build.add(pool.op, {ones}, pool.attributes);
  pool.attributes.erase("count_include_pad");
  graph.supersede(pool.output(),
                  build.add("Mul", {build.add(pool.op, {image}, pool.attributes), shares}));
}

}  // namespace

void work_around_onnxruntime(Graph& graph) {
  bool changed = false;
  for (Node* node : graph.node_list()) {
    if (!qdq::is_interpolation(*node) || node->input(0)->rank() != 4 ||
        node->attributes.get<std::string>("mode") != "cubic")
      continue;
    Builder build(graph, *node);
    Values inputs = node->inputs();
    Value* image = inputs[0];
    inputs[0] = build.add(
        "Reshape", {image, build.join({build.ints({-1, 1}), build.dimensions(image, 2, 4)})});
    if (Value* sizes = node->input(3))
      inputs[3] = build.join({build.dimensions(inputs[0], 0, 2),
                              build.add("Slice", {sizes, build.ints({2}), build.ints({4})})});
    Value* planes = build.add("Resize", inputs, node->attributes);
    Value* shape = build.join({build.dimensions(image, 0, 2), build.dimensions(planes, 2, 4)});
    graph.supersede(node->output(), build.add("Reshape", {planes, shape}));
    Graph::detach(*node);
    changed = true;
  }
  if (!changed) return;
  graph.remove_unused();
  passes::fold_constant(graph);
}

void work_around_openvino(Graph& graph) {
  for (Node* node : graph.node_list()) {
    if (node->op == "Conv") take_over_padded_stride(graph, *node);
    for (size_t i = 0; operator_of(*node).is_pointwise && !node->op.ends_with("uantizeLinear") &&
                       i < node->inputs().size();
         ++i) {
      const Node* dequantize = produced_by(node->input(i), "DequantizeLinear");
      const Node* quantize =
          dequantize != nullptr ? produced_by(dequantize->input(0), "QuantizeLinear") : nullptr;
      if (quantize != nullptr && produced_by(quantize->input(0), "Concat") != nullptr)
        Graph::set_input(*node, i, quantize->input(0));
    }
    if (node->op == "AveragePool") take_over_counted_padding(graph, *node);
  }
  passes::fold_constant(graph);
}

}  // namespace quantc::quantization
