#include "driver/quantization.h"

#include <set>

#include "driver/assumed_imagenet.h"
#include "onnx/export.h"
#include "ops/operator.h"
#include "ops/trace.h"
#include "quantize/calibrate/cache.h"
#include "quantize/calibrate/joins.h"
#include "quantize/calibrate/missing_ranges.h"
#include "quantize/calibrate/padding.h"
#include "quantize/recipe_json.h"
#include "quantize/recovery/recover.h"
#include "quantize/recovery/rescue.h"
#include "quantize/write/dynamic.h"
#include "quantize/write/filters.h"
#include "quantize/write/tables.h"
#include "quantize/write/weights_only.h"
#include "realize/realize.h"
#include "support/files.h"
#include "support/json.h"
#include "support/log.h"
#include "support/text.h"
#include "target/target.h"
#include "tasks/boxes.h"

namespace quantc::driver {
namespace {

/// A cache holds more than this run needs, so that it also serves other --keep-float choices.
std::vector<std::string> tensors_to_observe(Graph& graph,
                                            const quantization::Annotation& annotation,
                                            const quantization::Scheme& scheme, bool for_cache) {
  const std::vector<std::string> parts = quantization::Joins(graph).observed_names();
  quantization::Scheme widest = scheme;
  widest.keep_float.clear();
  widest.float_outputs = false;
  std::set<std::string> names(parts.begin(), parts.end());
  for (const quantization::Annotation& variant :
       {annotation,
        for_cache ? quantization::annotate(graph, widest) : quantization::Annotation()}) {
    for (const quantization::Point& point : variant.points) names.insert(point.value->name());
  }
  return {names.begin(), names.end()};
}

/// The flags besides the activation type that what `auto` finds depends on.
std::string recovery_flags(const quantization::Scheme& scheme) {
  std::set<std::string> skipped;
  for (const quantization::Step step : scheme.skipped_steps)
    skipped.emplace(quantization::name_of(step));
  return fmt::format("--for {}{}{}", scheme.runtime.name,
                     skipped.empty() ? "" : " --skip-recovery ",
                     join({skipped.begin(), skipped.end()}, ","));
}

/// Refuses a cached recipe that does not suit the model, and warns if part of it goes unused.
void check_cached_recipe(const Model& model, const QuantizationPlan& plan, const fs::path& cache) {
  const quantization::Recipe& recipe = plan.calibration.recipe;
  const quantization::Prepared prepared =
      concerning(cache.string(), [&] { return plan.prepare(model); });
  if (const auto tensor = prepared.missing_range(recipe.ranges))
    fail_input(
        "{}: the calibration cache is stale: it has no range for the tensor {}; delete it and "
        "calibrate again with --calib",
        cache.string(), quote(*tensor));
  const auto unfitted = std::ranges::count_if(
      prepared.annotation.layers, [&](const quantization::AnnotatedLayer& layer) {
        const auto fit = recipe.layers.find(layer.node->output()->name());
        return fit != recipe.layers.end() &&
               fit->second.fingerprint !=
                   quantization::Filters::of(*layer.node, plan.scheme, recipe.layers).fingerprint();
      });
  if (unfitted > 0)
    log_warning(
        "{} was made for other weight settings, so {} rounded plainly; calibrate again for the "
        "best accuracy",
        cache.string(), counted(unfitted, "layer") + (unfitted == 1 ? " is" : " are"));
}

quantization::CalibrationData open_calibration_data(const Model& model,
                                                    const QuantizationOptions& options) {
  data::Dataset dataset = model.samples_in(
      data::Dataset::open(options.calib, data::Use::kCalibration, model.inputs.data_options()));
  dataset.shuffle(options.seed);
  const ModelInputs& inputs = model.inputs;
  quantization::CalibrationData data{
      dataset, inputs.format_for(dataset), static_cast<size_t>(options.calib_samples),
      dataset.holds_tensors() ? inputs.stated_preprocess() : inputs.expected_preprocess()};
  quantization::cut_off_padding(model.graph, data);
  return data;
}

/// What a cache must have been made with.
quantization::CalibrationCache wanted_cache(const Model& model, const QuantizationPlan& plan,
                                            const QuantizationOptions& options) {
  const quantization::Scheme& scheme = plan.scheme;
  quantization::CalibrationCache wanted;
  Fingerprint source = model.fingerprint;
  for (const Port& port : model.graph.outputs()) {
    if (model.is_cut) source.add(port.name);
  }
  wanted.model = source.hex();
  wanted.method = options.calib_method;
  wanted.activations =
      fmt::format("{}{}", scheme.activations_word(), scheme.power_of_2 ? " power-of-2" : "");
  if (scheme.method == quantization::kAutoMethod) wanted.recovery = recovery_flags(scheme);
  wanted.time_budget = options.time_budget;
  if (!plan.data) return wanted;
  if (const auto& steps = plan.data->format.preprocess) wanted.preprocess = steps->to_json();
  if (!options.calib_cache.empty()) wanted.data = quantization::fingerprint_of(*plan.data);
  return wanted;
}

/// A cache may have no `depth` among its steps, and may have counted each stack as one sample.
void allow_for_older_cache(const quantization::CalibrationCache& stored,
                           const QuantizationPlan& plan, const QuantizationOptions& options,
                           quantization::CalibrationCache& wanted) {
  if (!stored.preprocess.empty() && !wanted.preprocess.empty() &&
      data::Preprocess::from_json(stored.preprocess).depth.empty()) {
    data::Preprocess steps = data::Preprocess::from_json(wanted.preprocess);
    steps.depth.clear();
    wanted.preprocess = steps.to_json();
  }
  if (!plan.data || !plan.data->data.holds_tensors() || stored.data == wanted.data) return;
  quantization::CalibrationData whole_files = *plan.data;
  whole_files.data = data::Dataset::open(options.calib);
  whole_files.data.shuffle(options.seed);
  wanted.data = quantization::fingerprint_of(whole_files);
}

quantization::CalibrationCache read_cache(const Model& model, const QuantizationPlan& plan,
                                          const QuantizationOptions& options) {
  quantization::CalibrationCache wanted = wanted_cache(model, plan, options);
  quantization::CalibrationCache stored = quantization::CalibrationCache::read(options.calib_cache);
  if (!plan.data && !stored.preprocess.empty() && model.inputs.has_preprocess_flags())
    wanted.preprocess = model.inputs.stated_preprocess_json();
  allow_for_older_cache(stored, plan, options, wanted);
  stored.check_fresh(options.calib_cache, wanted);
  if (plan.data)
    stored.calibration.judged = quantization::judged_feeds_of(*plan.data, !stored.recovery.empty());
  return stored;
}

quantization::CalibrationCache calibrate_anew(Model& model,
                                              const quantization::Annotation& annotation,
                                              const QuantizationPlan& plan,
                                              const QuantizationOptions& options) {
  const quantization::Scheme& scheme = plan.scheme;
  const quantization::CalibrationData& data = plan.data.value();
  if (data.format.preprocess && model.inputs.assumes_imagenet())
    check_assumed_imagenet(model, data);
  quantization::CalibrationCache cache = wanted_cache(model, plan, options);
  cache.method = scheme.method;
  if (!cache.recovery.empty()) cache.time_budget = scheme.time_budget;
  const std::vector<std::string> tensors =
      tensors_to_observe(model.graph, annotation, scheme, !options.calib_cache.empty());
  cache.calibration =
      scheme.method == quantization::kAutoMethod
          ? quantization::calibrate_and_recover(model.graph, annotation, tensors, data, scheme)
          : quantization::calibrate(model.graph, tensors, data, scheme);
  return cache;
}

void find_ranges(Model& model, const quantization::Annotation& annotation,
                 const QuantizationOptions& options, QuantizationPlan& plan) {
  if (!options.calib.empty()) plan.data = open_calibration_data(model, options);
  plan.from_cache = !plan.data || fs::exists(options.calib_cache);
  quantization::CalibrationCache cache = plan.from_cache
                                             ? read_cache(model, plan, options)
                                             : calibrate_anew(model, annotation, plan, options);
  plan.scheme.method = cache.method;
  plan.scheme.time_budget = cache.time_budget.value_or(plan.scheme.time_budget);
  plan.preprocess = cache.preprocess;
  quantization::Calibration& calibration = plan.calibration = cache.calibration;
  if (cache.recovery.empty())
    calibration.recipe.kept_float =
        quantization::Joins(model.graph).unlike_ranges(calibration.recipe.ranges);
  concerning((plan.from_cache ? options.calib_cache : model.path).string(), [&] {
    if (plan.from_cache) quantization::forget_unobserved_ranges(model.graph, calibration);
    quantization::settle_missing_ranges(model.graph, calibration, plan.scheme, plan.data);
  });
  if (plan.from_cache) check_cached_recipe(model, plan, options.calib_cache);
  if (cache.method == quantization::kAutoMethod && plan.data) {
    plan.score = quantization::rescue_if_ruined(model.graph, calibration, plan.scheme, *plan.data);
    // Without data, nothing would stop a later run from making the ruined model.
    if (plan.score->worst < plan.scheme.least_sqnr_db) return;
    cache.calibration = calibration;
  }
  if (!plan.from_cache && !options.calib_cache.empty())
    write_file(options.calib_cache, cache.to_json());
}

/// An axis that has no usual size yet gets calibration's, unless it is a batch or the crop says so.
DimSettings dims_to_store(const Model& model, const QuantizationPlan& plan) {
  DimSettings dims = model.inputs.dims();
  const Signature inputs = named_signature(model.graph.inputs());
  const std::vector<Shape>& seen = plan.calibration.input_shapes;
  const auto crop = plan.preprocess.empty()
                        ? Shape()
                        : data::Preprocess::from_json(plan.preprocess).tensor_shape();
  for (size_t i = 0; i < inputs.size() && seen.size() == inputs.size(); ++i) {
    const std::vector<std::string>& names = inputs[i].dims;
    for (size_t axis = names.size() > 1 ? 1 : 0;
         axis < names.size() && seen[i].size() == names.size(); ++axis) {
      const bool is_crop = crop.size() == names.size() && crop[axis] == seen[i][axis];
      if (names[axis].empty() || is_crop || seen[i][axis] < 1) continue;
      DimOptions& dim = dims[names[axis]];
      if (!dim.usual)
        dim.usual =
            std::clamp(seen[i][axis], dim.least.value_or(1), dim.most.value_or(kMaxElements));
    }
  }
  return dims;
}

}  // namespace

void check_calibration_source(const QuantizationOptions& options,
                              const quantization::Scheme& scheme) {
  if (!scheme.needs_data()) {
    if (!options.calib_cache.empty())
      fail_usage(
          "--calib-cache has no use with --calib-method global-scale, which looks at no data");
    if (!options.calib.empty())
      log_warning("--calib is not read: --calib-method global-scale looks at no data");
    return;
  }
  if (options.calib.empty() && options.calib_cache.empty()) {
    fail_usage(
        "calibration needs data: give --calib FOLDER, an existing --calib-cache, --dynamic, or "
        "--calib-method global-scale");
  }
}

InputOptions as_the_cache_was_made(InputOptions input, const QuantizationOptions& options) {
  PreprocessOptions& flags = input.preprocess;
  if (flags.preset != "yolo" || !flags.interpolation.empty() ||
      !fs::is_regular_file(options.calib_cache))
    return input;
  const std::string stored = quantization::CalibrationCache::read(options.calib_cache).preprocess;
  if (!stored.empty() && data::Preprocess::from_json(stored).interpolation == "bilinear") {
    log_info("{} was made with --interpolation bilinear, which stays",
             options.calib_cache.string());
    flags.interpolation = "bilinear";
  }
  return input;
}

QuantizationPlan plan_quantization(Model& model, const QuantizationOptions& options,
                                   std::optional<double> floor, const std::string& target) {
  if (!quantization::has_float_activations(model.graph))
    fail_input("{}: it is already quantized; give the float model, or compile this one",
               model.path.string());
  QuantizationPlan plan{scheme_from(options)};
  // The file must not depend on the machine, and a family or a GPU has no one cost.
  if (target != "host" && !target::find_target(target).multipliers.empty())
    plan.scheme.priced_for = target;
  if (target == "arm") plan.scheme.priced_for = "arm-dotprod";
  plan.scheme.least_sqnr_db = floor.value_or(plan.scheme.least_sqnr_db);
  if (qdq::is_quantized(model.graph)) quantization::take_stored_weights(model.graph, plan.scheme);
  const quantization::Annotation annotation = concerning(
      model.path.string(), [&] { return quantization::annotate(model.graph, plan.scheme); });
  if (plan.scheme.needs_data()) find_ranges(model, annotation, options, plan);
  if (plan.preprocess.empty()) plan.preprocess = model.inputs.stated_preprocess_json();
  if (!plan.scheme.dynamic) quantization::Joins(model.graph).log_tail();
  return plan;
}

Graph quantized_graph(const Model& model, const QuantizationPlan& plan) {
  const quantization::Scheme& scheme = plan.scheme;
  const quantization::Recipe& recipe = plan.calibration.recipe;
  quantization::Prepared prepared = plan.prepare(model);
  quantization::Annotation& annotation = prepared.annotation;
  if (scheme.dynamic) {
    quantization::quantize_dynamically(prepared.graph, annotation, scheme);
    quantization::quantize_tables(prepared.graph, annotation);
  }
  if (annotation.layers.empty() && annotation.recurrent_layers.empty())
    log_warning("no {}layer with constant weights is left to quantize; the model stays float",
                scheme.dynamic ? "dense " : "");
  auto& metadata = prepared.graph.metadata;
  Json settings = Json::parse(scheme.to_json());
  if (model.is_cut) settings["outputs"] = names_of(signature_of(model.graph.outputs()));
  metadata[kSettingsKey] = to_text(settings);
  if (!plan.preprocess.empty()) metadata[data::kPreprocessKey] = plan.preprocess;
  if (const DimSettings dims = dims_to_store(model, plan); !dims.empty())
    metadata[kDimsKey] = to_json(dims);
  if (!annotation.kept_float.empty())
    metadata[qdq::kKeptFloatKey] = to_text(Json(annotation.kept_float));
  if (!recipe.rescaling.empty())
    metadata[quantization::kRescalingKey] = to_text(quantization::json_of(recipe.rescaling));
  Graph graph =
      scheme.dynamic ? std::move(prepared.graph) : std::move(prepared).quantized(recipe, scheme);
  verify_types(graph);
  return graph;
}

std::string quantized_file(const Model& model, const QuantizationPlan& plan) {
  Graph graph = quantized_graph(model, plan);
  if (plan.appends_boxes) {
    concerning(model.path.string(), [&] {
      tasks::append_boxes(graph, tasks::Task::from_json(graph.metadata.at(tasks::kTaskKey)));
    });
  }
  return onnx_io::export_onnx(graph);
}

}  // namespace quantc::driver
