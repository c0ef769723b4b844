#include "driver/quantization.h"

#include <set>

#include "ops/operator.h"
#include "quantize/calibration_cache.h"
#include "quantize/dynamic.h"
#include "quantize/filters.h"
#include "quantize/joins.h"
#include "quantize/realize.h"
#include "quantize/recipe_json.h"
#include "quantize/recovery/recover.h"
#include "support/files.h"
#include "support/json.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc {
namespace {

/// A cache holds more than this run needs, so that it also serves other --keep-float choices. So
/// does a run that may yet send some layers back to float.
std::vector<std::string> tensors_to_observe(Graph& graph, const Annotation& annotation,
                                            const Scheme& scheme, bool for_cache) {
  const std::vector<std::string> parts = Joins(graph).observed_names();
  Scheme widest = scheme;
  widest.keep_float.clear();
  widest.float_outputs = false;
  std::set<std::string> names(parts.begin(), parts.end());
  for (const Annotation& variant :
       {annotation, for_cache ? annotate(graph, widest) : Annotation()}) {
    for (const Point& point : variant.points) names.insert(point.value->name());
  }
  return {names.begin(), names.end()};
}

/// The flags besides the grid that what `auto` finds depends on.
std::string recovery_flags(const Scheme& scheme) {
  std::set<std::string> skipped;
  for (const Step step : scheme.skipped_steps) skipped.emplace(name_of(step));
  return fmt::format("--for {}{}{}", scheme.runtime.name,
                     skipped.empty() ? "" : " --skip-recovery ",
                     join({skipped.begin(), skipped.end()}, ","));
}

/// Refuses a cached recipe that does not suit the model, and warns if part of it goes unused.
void check_cached_recipe(const Model& model, const QuantizationPlan& plan, const fs::path& cache) {
  const Recipe& recipe = plan.calibration.recipe;
  const Prepared prepared = concerning(cache.string(), [&] { return plan.prepare(model); });
  if (const auto tensor = prepared.missing_range(recipe.ranges))
    fail_input(
        "{}: the calibration cache is stale: it has no range for the tensor {}; delete it and "
        "calibrate again with --calib",
        cache.string(), quote(*tensor));
  const auto unfitted =
      std::ranges::count_if(prepared.annotation.layers, [&](const AnnotatedLayer& layer) {
        const auto fit = recipe.layers.find(layer.node->output()->name());
        return fit != recipe.layers.end() &&
               fit->second.fingerprint !=
                   Filters::of(*layer.node, plan.scheme, recipe.layers).fingerprint();
      });
  if (unfitted > 0)
    log_warning(
        "{} was made for other weight settings, so {} rounded plainly; calibrate again for the "
        "best accuracy",
        cache.string(), counted(unfitted, "layer") + (unfitted == 1 ? " is" : " are"));
}

struct RangeSource {
  CalibrationCache cache;
  bool from_cache;
};

RangeSource find_ranges(Model& model, const Annotation& annotation, const Scheme& scheme,
                        const QuantizationOptions& options) {
  CalibrationCache wanted;
  wanted.model = model.fingerprint.hex();
  wanted.method = options.calib_method;
  wanted.grid =
      fmt::format("{}{}", scheme.activations_word(), scheme.power_of_2 ? " power-of-2" : "");
  if (scheme.method == kAutoMethod) wanted.recovery = recovery_flags(scheme);
  std::optional<CalibrationData> data;
  if (!options.calib.empty()) {
    Dataset dataset = Dataset::open(options.calib);
    dataset.shuffle(options.seed);
    data = {dataset, model.inputs.format_for(dataset), static_cast<size_t>(options.calib_samples),
            model.inputs.expected_preprocess()};
    if (data->format.preprocess) wanted.preprocess = data->format.preprocess->to_json();
    if (!options.calib_cache.empty()) wanted.data = fingerprint_of(*data);
  }
  if (!data || fs::exists(options.calib_cache)) {
    CalibrationCache stored = CalibrationCache::read(options.calib_cache);
    if (!data && !stored.preprocess.empty() && model.inputs.has_preprocess_flags())
      wanted.preprocess = model.inputs.stated_preprocess_json();
    stored.check_fresh(options.calib_cache, wanted);
    return {std::move(stored), true};
  }
  wanted.method = scheme.method;
  const bool keep = !options.calib_cache.empty();
  const std::vector<std::string> tensors =
      tensors_to_observe(model.graph, annotation, scheme, keep);
  wanted.calibration = scheme.method == kAutoMethod
                           ? calibrate_and_recover(model.graph, annotation, tensors, *data, scheme)
                           : calibrate(model.graph, tensors, std::move(*data), scheme);
  if (keep) write_file(options.calib_cache, wanted.to_json());
  return {std::move(wanted), false};
}

}  // namespace

void check_calibration_source(const QuantizationOptions& options, const Scheme& scheme) {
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

QuantizationPlan plan_quantization(Model& model, const QuantizationOptions& options) {
  if (is_quantized(model.graph))
    fail_input("{}: it is already quantized; give the float model, or compile this one",
               model.path.string());
  QuantizationPlan plan{Scheme::from(options)};
  const Annotation annotation =
      concerning(model.path.string(), [&] { return annotate(model.graph, plan.scheme); });
  const Joins joins(model.graph);
  if (plan.scheme.needs_data()) {
    auto [cache, from_cache] = find_ranges(model, annotation, plan.scheme, options);
    plan.scheme.method = cache.method;
    plan.calibration = std::move(cache.calibration);
    plan.from_cache = from_cache;
    plan.preprocess = cache.preprocess;
    Recipe& recipe = plan.calibration.recipe;
    if (cache.recovery.empty()) recipe.kept_float = joins.unlike_ranges(recipe.ranges);
    if (from_cache) check_cached_recipe(model, plan, options.calib_cache);
  }
  if (plan.preprocess.empty()) plan.preprocess = model.inputs.stated_preprocess_json();
  if (!plan.scheme.dynamic) joins.log_tail();
  return plan;
}

Graph quantized_graph(const Model& model, const QuantizationPlan& plan) {
  const Scheme& scheme = plan.scheme;
  const Recipe& recipe = plan.calibration.recipe;
  Prepared prepared = plan.prepare(model);
  Annotation& annotation = prepared.annotation;
  if (scheme.dynamic) quantize_dynamically(prepared.graph, annotation, scheme);
  if (annotation.layers.empty())
    log_warning("no {}layer with constant weights is left to quantize; the model stays float",
                scheme.dynamic ? "dense " : "");
  auto& metadata = prepared.graph.metadata;
  metadata[kSettingsKey] = scheme.to_json();
  if (!plan.preprocess.empty()) metadata[kPreprocessKey] = plan.preprocess;
  if (!annotation.kept_float.empty())
    metadata[kKeptFloatKey] = to_text(Json(annotation.kept_float));
  if (!recipe.rescaling.empty()) metadata[kRescalingKey] = to_text(json_of(recipe.rescaling));
  Graph graph =
      scheme.dynamic ? std::move(prepared.graph) : std::move(prepared).quantized(recipe, scheme);
  verify_types(graph);
  return graph;
}

}  // namespace quantc
