#include "driver/quantization.h"

#include <set>

#include "ops/operator.h"
#include "quantize/calibration_cache.h"
#include "quantize/dynamic.h"
#include "quantize/insert_qdq.h"
#include "quantize/joins.h"
#include "quantize/realize.h"
#include "support/files.h"
#include "support/json.h"
#include "support/log.h"

namespace quantc {
namespace {

/// A cache holds more than this run needs, so that it also serves other --keep-float choices. So
/// does a run whose joins may yet send some layers back to float.
std::vector<std::string> tensors_to_observe(Graph& graph, const Annotation& annotation,
                                            bool for_cache) {
  const std::vector<std::string> parts = Joins(graph).observed_names();
  if (!for_cache && parts.empty()) return annotation.observed_names();
  Scheme widest;
  widest.float_outputs = false;
  std::set<std::string> names(parts.begin(), parts.end());
  for (const Annotation& variant :
       {annotation, for_cache ? annotate(graph, widest) : Annotation()}) {
    for (const Point& point : variant.points) names.insert(point.value->name());
  }
  return {names.begin(), names.end()};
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
  std::optional<CalibrationData> data;
  if (!options.calib.empty()) {
    Dataset dataset = Dataset::open(options.calib);
    dataset.shuffle(options.seed);
    data = {dataset, model.inputs.format_for(dataset), static_cast<size_t>(options.calib_samples)};
    if (data->format.preprocess) wanted.preprocess = data->format.preprocess->to_json();
    if (!options.calib_cache.empty()) wanted.data = fingerprint_of(*data);
  }
  if (!data || fs::exists(options.calib_cache)) {
    CalibrationCache stored = CalibrationCache::read(options.calib_cache);
    if (!data && !stored.preprocess.empty() && model.inputs.has_preprocess_flags())
      wanted.preprocess = model.inputs.stated_preprocess_json();
    stored.check_fresh(options.calib_cache, wanted, annotation.observed_names());
    return {std::move(stored), true};
  }
  wanted.method = scheme.method;
  const bool keep = !options.calib_cache.empty();
  wanted.calibration = calibrate(model.graph, tensors_to_observe(model.graph, annotation, keep),
                                 std::move(*data), scheme);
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

QuantizationOutcome quantize_model(Model& model, const QuantizationOptions& options) {
  Graph& graph = model.graph;
  if (is_quantized(graph))
    fail_input("{}: it is already quantized; give the float model, or compile this one",
               model.path.string());
  Scheme scheme = Scheme::from(options);
  Annotation annotation = concerning(model.path.string(), [&] { return annotate(graph, scheme); });

  QuantizationOutcome outcome;
  Ranges ranges;
  if (scheme.needs_data()) {
    auto [cache, from_cache] = find_ranges(model, annotation, scheme, options);
    scheme.method = cache.method;
    outcome = {{},
               cache.calibration.samples,
               from_cache,
               cache.preprocess,
               cache.calibration.input_shapes};
    ranges = std::move(cache.calibration.ranges);
  }
  outcome.method = scheme.method;
  if (outcome.preprocess.empty()) outcome.preprocess = model.inputs.stated_preprocess_json();

  if (scheme.dynamic) {
    quantize_dynamically(graph, annotation, scheme);
  } else {
    const Joins joins(graph);
    joins.log_tail();
    if (const FloatReasons unlike = joins.unlike_ranges(ranges); !unlike.empty())
      annotation = annotate(graph, scheme, unlike);
    insert_qdq(graph, annotation, ranges, scheme);
  }
  if (annotation.layers.empty())
    log_warning("no {}layer with constant weights is left to quantize; the model stays float",
                scheme.dynamic ? "dense " : "");
  verify_types(graph);
  graph.metadata["quantc.settings"] = scheme.to_json();
  if (!outcome.preprocess.empty()) graph.metadata[kPreprocessKey] = outcome.preprocess;
  if (!annotation.kept_float.empty())
    graph.metadata[kKeptFloatKey] = to_text(Json(annotation.kept_float));
  return outcome;
}

}  // namespace quantc
