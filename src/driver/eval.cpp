#include "quantc/eval.h"

#include "driver/evaluation.h"
#include "quantize/analysis/layer_errors.h"
#include "quantize/recipe_json.h"
#include "quantize/rescale.h"
#include "report/record.h"
#include "support/stopwatch.h"

namespace quantc {
namespace {

void check_options(const EvalOptions& options, const Gates& gates) {
  if (gates.any() && options.baseline.empty())
    fail_usage("--max-drop and --min-sqnr need a --baseline to compare with");
  gates.check_numbers();
  if (options.per_layer &&
      (options.baseline.empty() || is_library(options.model) || is_library(options.baseline)))
    fail_usage("--per-layer needs a quantized .onnx file, and the float one as --baseline");
}

/// An ONNX baseline stays on the processor, so that judging a GPU's model needs no cuDNN.
EngineOptions baseline_engine(const EvalOptions& options) {
  const ToolchainOptions& own = options.engine.toolchain;
  const bool leaves_gpu = !is_library(options.baseline) && (own.target == "cuda" || own.device);
  return {"", leaves_gpu ? ToolchainOptions{.cxx = own.cxx} : own};
}

/// The baseline with the gains that `quantize` gave the model, so that their tensors compare.
Graph rescaled_like(const Model& baseline, const Model& model, const std::vector<Shape>& shapes) {
  Graph graph = baseline.graph.clone();
  const auto stored = model.graph.metadata.find(kRescalingKey);
  if (stored == model.graph.metadata.end()) return graph;
  concerning(fmt::format("{} against {}", model.path.string(), baseline.path.string()), [&] {
    try {
      rescale(graph, shapes, rescaling_from(parse_json(stored->second)));
    } catch (const Json::exception&) {
      fail_input("its {} metadata is damaged", kRescalingKey);
    }
  });
  return graph;
}

std::vector<LayerError> compare_layers(const Model& model, const Model& baseline,
                                       const std::vector<Tensors>& feeds) {
  std::vector<LayerError> errors;
  for (MeasuredLayer& layer :
       measure_layers(rescaled_like(baseline, model, shapes_of(feeds[0])), model.graph, feeds))
    errors.push_back(std::move(layer.error));
  if (errors.empty())
    fail_usage(
        "--per-layer found no layer with stored int8 scales in {} that has its name in {}; give a "
        "calibrated model and the float one that it was made from",
        model.path.string(), baseline.path.string());
  return errors;
}

}  // namespace

EvalResult eval(const EvalOptions& options) {
  const Stopwatch clock;
  const Gates gates{options.max_drop, options.min_sqnr};
  check_options(options, gates);
  const Record record(options.record, {options.data});
  const Dataset data = Dataset::open(options.data);
  if (!data.is_labelled() && options.baseline.empty()) {
    fail_usage(
        "{} has no labels, so there is nothing to measure; give class sub-folders, a list of `path "
        "label`, or --baseline",
        options.data.string());
  }
  Runner model(options.model, options.input, options.engine);
  std::optional<Runner> baseline;
  if (!options.baseline.empty()) {
    baseline.emplace(options.baseline, options.input, baseline_engine(options));
    if (model.inputs().metadata().empty())
      model.inputs().set_metadata(baseline->inputs().metadata());
  }
  Evaluation evaluation(data, model.inputs().format_for(data), baseline ? &*baseline : nullptr,
                        gates);
  EvalResult result = evaluation.of(model);
  if (options.per_layer)
    result.layers = compare_layers(model.model(), baseline.value().model(),
                                   evaluation.some_feeds(kFeedsForLayerErrors));
  record.add(options.model, model.settings(), result, gates.any());
  result.seconds = clock.seconds();
  return result;
}

}  // namespace quantc
