#include "quantc/inspect.h"

#include "codegen/lower/lower.h"
#include "codegen/plan/plan.h"
#include "driver/quantization.h"
#include "driver/realization.h"
#include "passes/pipeline.h"
#include "quantize/annotate/annotate.h"
#include "quantize/write/weights_only.h"
#include "realize/realize.h"
#include "support/choice.h"
#include "support/log.h"

namespace quantc {
namespace {

struct Stage {
  std::string_view name;
};

std::vector<Stage> all_stages() {
  std::vector<Stage> stages{{"import"}};
  for (const passes::Pass& pass : passes::float_passes()) stages.push_back({pass.name});
  stages.insert(stages.end(),
                {{"annotate"}, {"calibrate"}, {"realize"}, {"schedule"}, {"codegen"}});
  return stages;
}

/// Takes the model through annotate and calibrate if the stage lies beyond them.
void quantize_if_float(driver::Model& model, const InspectOptions& options) {
  const std::string& stage = options.after;
  if (!quantization::has_float_activations(model.graph) ||
      (stage != "calibrate" && stage != "realize" && stage != "schedule" && stage != "codegen"))
    return;
  const QuantizationOptions& quantization = options.quantization;
  const quantization::Scheme scheme = driver::scheme_from(quantization);
  if (stage != "calibrate" && scheme.needs_data() && quantization.calib.empty() &&
      quantization.calib_cache.empty()) {
    log_warning("this is a float model; give --calib to see it quantized");
    return;
  }
  driver::check_calibration_source(quantization, scheme);
  const driver::QuantizationPlan plan = driver::plan_quantization(model, quantization);
  model.graph = driver::quantized_graph(model, plan);
}

size_t count_launches(const driver::RealizedGraph& realized, const target::Target& target) {
  const auto backend = codegen::backend_for(target);
  const codegen::Program program =
      codegen::lower(codegen::plan(realized.graph, *backend), *backend);
  return program.calls().size() - program.shape_calls();
}

}  // namespace

InspectResult inspect(const InspectOptions& options) {
  const std::string& stage = options.after;
  if (!stage.empty()) choose(all_stages(), "--after", stage);
  const quantization::Scheme scheme = driver::scheme_from(options.quantization);
  const target::Target& target = target::find_target(options.target);
  const InputOptions input = driver::as_the_cache_was_made(options.input, options.quantization);
  driver::Model model =
      driver::Model::from(onnx_io::import_onnx(options.model, input.outputs), options.model, input);
  model.inputs.check_dims();
  Graph& graph = model.graph;

  InspectResult result;
  for (const Node& node : graph.nodes()) ++result.operators[node.op];
  for (const Value& value : graph.values())
    result.weight_bytes += value.constant() != nullptr ? value.type.bytes() : 0;
  result.quantized = qdq::is_quantized(graph);
  result.preprocess = model.inputs.stated_preprocess_json();

  if (stage == "import") result.ir = to_text(graph);
  model.run_passes([&](std::string_view pass) {
    if (stage == pass) result.ir = to_text(graph);
  });
  model.apply_task(input);
  result.inputs = driver::tensor_infos(signature_of(graph.inputs()));
  result.outputs = driver::tensor_infos(signature_of(graph.outputs()));
  if (stage == "annotate")
    result.ir = to_text(graph, quantization::annotate(graph, scheme).notes());
  quantize_if_float(model, options);
  if (stage == "calibrate") result.ir = to_text(graph);

  // The later stages are shown as a library would have them.
  const bool is_late = stage == "realize" || stage == "schedule" || stage == "codegen";
  const driver::RealizedGraph realized =
      (is_late ? driver::realize_open : driver::realize_fixed)(model, model.usual_shapes());
  result.counted_inputs = driver::tensor_infos(usual_inputs(realized.graph));
  result.coverage = realized.coverage;
  if (target.gpu) {
    result.launches =
        is_late ? count_launches(realized, target)
                : count_launches(driver::realize_open(model, model.usual_shapes()), target);
  }
  if (stage == "realize") result.ir = to_text(realized.graph);
  if (stage != "schedule" && stage != "codegen") return result;
  std::string& text = result.ir.emplace();
  for (const target::Target& variant : target.compiled()) {
    const auto backend = codegen::backend_for(variant);
    const codegen::Schedule schedule = codegen::plan(realized.graph, *backend);
    text += stage == "schedule" ? fmt::format("target {}\n{}", variant.name, schedule.text())
                                : backend->emit_layers(codegen::lower(schedule, *backend), "model");
  }
  return result;
}

}  // namespace quantc
