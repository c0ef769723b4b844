#include "quantize/write/apply_recipe.h"

#include "quantize/annotate/keep_float.h"
#include "quantize/write/insert_qdq.h"
#include "quantize/write/integer_gates.h"
#include "quantize/write/tables.h"
#include "quantize/write/workarounds.h"

namespace quantc::quantization {

Prepared::Prepared(const Graph& source, const std::vector<Shape>& shapes, const Recipe& recipe,
                   const Scheme& scheme)
    : graph(source.clone()) {
  // Ahead of the rescaling, so that no pattern matches a node that it adds.
  FloatReasons reasons = keep_float_reasons(graph, scheme.keep_float);
  for (const Node& node : graph.nodes()) {
    if (const auto kept = recipe.kept_float.find(node.output()->name());
        kept != recipe.kept_float.end())
      reasons.try_emplace(&node, kept->second);
  }
  rescaled = rescale(graph, shapes, recipe.rescaling);
  annotation = annotate_except(graph, scheme, reasons);
  annotation.widen([&](const Point& point) {
    return recipe.wide.contains(rescaled.original_name(point.value->name()));
  });
}

std::optional<std::string> Prepared::missing_range(const Ranges& ranges) const {
  for (const std::string& name : annotation.observed_names()) {
    if (!ranges.contains(rescaled.original_name(name))) return rescaled.original_name(name);
  }
  return std::nullopt;
}

Ranges Prepared::own_ranges(const Recipe& recipe) const {
  Ranges ranges = recipe.ranges;
  for (const auto& [name, original] : rescaled.original_names) {
    if (ranges.contains(original)) ranges[name] = ranges.at(original);
  }
  return ranges;
}

Graph Prepared::quantized(const Recipe& recipe, const Scheme& scheme) && {
  insert_qdq(graph, annotation, own_ranges(recipe), recipe.layers, scheme);
  quantize_tables(graph, annotation);
  if (scheme.runtime.needs_integer_gates) spell_out_integer_gates(graph);
  work_around_onnxruntime(graph);
  if (scheme.runtime.work_around != nullptr) scheme.runtime.work_around(graph);
  return std::move(graph);
}

}  // namespace quantc::quantization
