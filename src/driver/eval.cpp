#include "quantc/eval.h"

#include "driver/class_order.h"
#include "driver/evaluation.h"
#include "driver/subject.h"
#include "quantize/analysis/layer_errors.h"
#include "quantize/recipe_json.h"
#include "quantize/rescale/rescale.h"
#include "report/record.h"
#include "support/log.h"
#include "support/stopwatch.h"

namespace quantc {
namespace {

void check_options(const EvalOptions& options, const driver::Gates& gates) {
  if (gates.any() && options.baseline.empty())
    fail_usage("--max-drop and --min-sqnr need a --baseline to compare with");
  gates.check_numbers();
  if (options.per_layer && (options.baseline.empty() || driver::is_library(options.model) ||
                            driver::is_library(options.baseline)))
    fail_usage("--per-layer needs a quantized .onnx file, and the float one as --baseline");
}

/// An ONNX baseline stays on the processor, so that judging a GPU's model needs no cuDNN.
EngineOptions baseline_engine(const EvalOptions& options) {
  const ToolchainOptions& own = options.engine.toolchain;
  const bool leaves_gpu =
      !driver::is_library(options.baseline) && (own.target == "cuda" || own.device);
  return {"", leaves_gpu ? ToolchainOptions{.cxx = own.cxx} : own};
}

/// A float baseline ends where the model was cut, and its boxes are decoded apart.
InputOptions baseline_input(const EvalOptions& options, const driver::Runner& model) {
  InputOptions input = options.input;
  input.task.boxes = false;
  const Json settings = parse_json_or_null(model.settings());
  if (!input.outputs.empty() || !settings.contains("outputs")) return input;
  for (const Json& name : settings["outputs"])
    input.outputs.push_back(name.is_string() ? name.get<std::string>() : "");
  return input;
}

/// Both get the same tensors, which can suit only one of two models that store different steps.
void share_preprocessing(const EvalOptions& options, const data::Dataset& data,
                         driver::ModelInputs& own, const std::string& baselines) {
  if (own.metadata().empty()) own.set_metadata(baselines);
  if (baselines.empty() || baselines == own.metadata() || !options.input.preprocess.preset.empty())
    return;
  const auto steps_under = [&](const std::string& metadata) {
    data::Preprocess steps = own.preprocess_under(metadata);
    steps.depth.clear();  // only deep images would differ, and an older file has no such key
    return steps.to_json();
  };
  if (steps_under(own.metadata()) == steps_under(baselines)) return;
  const std::string problem =
      fmt::format("{} stores the preprocessing {}, but {} stores {}", options.model.string(),
                  steps_under(own.metadata()), options.baseline.string(), steps_under(baselines));
  if (!data.holds_tensors())
    fail_usage("{}; quantize it again, or say with --preprocess what both are to get", problem);
  log_warning("{}; these tensors can suit only one", problem);
}

/// The baseline with the channel scales that `quantize` gave the model, so that their tensors
/// compare.
Graph rescaled_like(const driver::Model& baseline, const driver::Model& model,
                    const std::vector<Shape>& shapes) {
  Graph graph = baseline.graph.clone();
  const auto stored = model.graph.metadata.find(quantization::kRescalingKey);
  if (stored == model.graph.metadata.end()) return graph;
  concerning(fmt::format("{} against {}", model.path.string(), baseline.path.string()), [&] {
    try {
      quantization::rescale(graph, shapes,
                            quantization::rescaling_from(parse_json(stored->second)));
    } catch (const Json::exception&) {
      fail_input("its {} metadata is damaged", quantization::kRescalingKey);
    }
  });
  return graph;
}

std::vector<LayerError> compare_layers(const driver::Model& model, const driver::Model& baseline,
                                       const std::vector<Tensors>& feeds) {
  std::vector<LayerError> errors;
  for (quantization::MeasuredLayer& layer : quantization::measure_layers(
           rescaled_like(baseline, model, shapes_of(feeds[0])), model.graph, feeds))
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
  const driver::Gates gates{options.max_drop, options.min_sqnr};
  check_options(options, gates);
  data::Dataset data = data::Dataset::open(options.data, data::Use::kMeasuring, options.input.data);
  if (!data.is_labelled() && !data.has_boxes() && !data.has_masks() && options.baseline.empty()) {
    fail_usage(
        "{} has no labels, so there is nothing to measure; give class sub-folders, a list of `path "
        "label`, boxes, --masks or --baseline",
        options.data.string());
  }
  driver::Runner model(options.model, options.input, options.engine);
  model.inputs().check_dims();
  std::optional<driver::Runner> baseline;
  if (!options.baseline.empty()) {
    baseline.emplace(options.baseline, baseline_input(options, model), baseline_engine(options));
    share_preprocessing(options, data, model.inputs(), baseline->inputs().metadata());
  }
  TakenFiles taken{options.input.config, options.labels, options.engine.toolchain.tuning_log};
  taken.add_all(data.files());
  taken.add_all(model.files());
  if (baseline) taken.add_all(baseline->files());
  const report::Record record(options.record, taken);
  data = model.samples_in(std::move(data));
  const data::FeedFormat format = model.inputs().format_for(data);
  driver::subject_of(model.ports(), options.model, options.input,
                     options.labels);  // refuses ahead of any work
  if (!driver::settle_class_order(data, format, baseline ? *baseline : model))
    driver::refuse_class_order(data);
  driver::Evaluation evaluation(data, format, baseline ? &*baseline : nullptr,
                                {gates, options.input, options.labels});
  EvalResult result = evaluation.of(model);
  if (options.per_layer)
    result.layers = compare_layers(model.model(), baseline.value().model(),
                                   evaluation.some_feeds(quantization::kFeedsForLayerErrors));
  record.add(options.model, model.settings(), result, gates.any());
  result.seconds = clock.seconds();
  return result;
}

}  // namespace quantc
