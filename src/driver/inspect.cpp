#include "quantc/inspect.h"

#include "codegen/emit.h"
#include "codegen/lower.h"
#include "driver/quantization.h"
#include "passes/pipeline.h"
#include "quantize/annotate.h"
#include "quantize/realize.h"
#include "quantize/weights_only.h"
#include "support/choice.h"
#include "support/log.h"

namespace quantc {
namespace {

struct Stage {
  std::string_view name;
};

std::vector<Stage> all_stages() {
  std::vector<Stage> stages{{"import"}};
  for (const Pass& pass : float_passes()) stages.push_back({pass.name});
  stages.insert(stages.end(), {{"annotate"}, {"calibrate"}, {"realize"}, {"codegen"}});
  return stages;
}

/// Takes the model through annotate and calibrate if the stage lies beyond them.
void quantize_if_float(Model& model, const InspectOptions& options) {
  const std::string& stage = options.after;
  if (!has_only_int8_weights(model.graph) ||
      (stage != "calibrate" && stage != "realize" && stage != "codegen"))
    return;
  const QuantizationOptions& quantization = options.quantization;
  const Scheme scheme = Scheme::from(quantization);
  if (stage != "calibrate" && scheme.needs_data() && quantization.calib.empty() &&
      quantization.calib_cache.empty()) {
    log_warning("this is a float model; give --calib to see it quantized");
    return;
  }
  check_calibration_source(quantization, scheme);
  const QuantizationPlan plan = plan_quantization(model, quantization);
  model.graph = quantized_graph(model, plan);
}

}  // namespace

InspectResult inspect(const InspectOptions& options) {
  const std::string& stage = options.after;
  if (!stage.empty()) choose(all_stages(), "--after", stage);
  const Scheme scheme = Scheme::from(options.quantization);
  const Target& target = find_target(options.target);
  Model model = Model::from(import_onnx(options.model), options.model, options.input);
  Graph& graph = model.graph;

  InspectResult result;
  for (const Node& node : graph.nodes()) ++result.operators[node.op];
  for (const Value& value : graph.values())
    result.weight_bytes += value.constant() != nullptr ? value.type.bytes() : 0;
  result.quantized = is_quantized(graph);
  result.preprocess = model.inputs.stated_preprocess_json();

  if (stage == "import") result.ir = to_text(graph);
  for (const Pass& pass : float_passes()) {
    model.run_pass(pass);
    if (stage == pass.name) result.ir = to_text(graph);
  }
  result.inputs = tensor_infos(signature_of(graph.inputs()));
  result.outputs = tensor_infos(signature_of(graph.outputs()));
  if (stage == "annotate") result.ir = to_text(graph, annotate(graph, scheme).notes());
  quantize_if_float(model, options);
  if (stage == "calibrate") result.ir = to_text(graph);

  const RealizedGraph realized = realize_for(model, model.counted_shapes());
  result.counted_inputs = tensor_infos(signature_of(realized.graph.inputs()));
  result.coverage = realized.coverage;
  if (stage == "realize") result.ir = to_text(realized.graph);
  if (stage != "codegen") return result;
  std::string& source = result.ir.emplace();
  for (const Target& variant : target.compiled())
    source += emit_layers(lower(realized.graph, variant), variant);
  return result;
}

}  // namespace quantc
