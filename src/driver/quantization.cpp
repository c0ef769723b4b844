#include "driver/quantization.h"

#include <set>

#include "ops/operator.h"
#include "quantize/calibration_cache.h"
#include "quantize/insert_qdq.h"
#include "quantize/realize.h"
#include "support/files.h"
#include "support/json.h"
#include "support/log.h"

namespace quantc {
namespace {

std::string json_of(const std::optional<Preprocess>& preprocess) {
  return preprocess ? preprocess->to_json() : "";
}

/// A cache holds more than this run needs, so that it also serves other --keep-float choices.
std::vector<std::string> tensors_to_cache(Graph& graph, const Annotation& annotation) {
  Scheme widest;
  widest.float_outputs = false;
  std::set<std::string> names;
  for (const Annotation& variant : {annotation, annotate(graph, widest)}) {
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
  wanted.grid = fmt::format("{}{}", scheme.activations == DType::kU8 ? "u8" : "s8",
                            scheme.power_of_2 ? " power-of-2" : "");
  std::optional<CalibrationData> data;
  if (!options.calib.empty()) {
    Dataset dataset = Dataset::open(options.calib);
    dataset.shuffle(options.seed);
    data = {dataset, model.inputs.format_for(dataset), static_cast<size_t>(options.calib_samples)};
    wanted.preprocess = json_of(data->format.preprocess);
    if (!options.calib_cache.empty()) wanted.data = fingerprint_of(*data);
  }
  if (!data || fs::exists(options.calib_cache)) {
    CalibrationCache stored = CalibrationCache::read(options.calib_cache);
    if (!data && !stored.preprocess.empty() && model.inputs.has_preprocess_flags())
      wanted.preprocess = json_of(model.inputs.stated_preprocess());
    stored.check_fresh(options.calib_cache, wanted, annotation.observed_names());
    return {std::move(stored), true};
  }
  wanted.method = scheme.method;
  const bool keep = !options.calib_cache.empty();
  wanted.calibration = calibrate(
      model.graph, keep ? tensors_to_cache(model.graph, annotation) : annotation.observed_names(),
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
        "calibration needs data: give --calib FOLDER, an existing --calib-cache, or --calib-method "
        "global-scale");
  }
}

QuantizationOutcome quantize_model(Model& model, const QuantizationOptions& options) {
  Graph& graph = model.graph;
  if (is_quantized(graph))
    fail_input("{}: it is already quantized; give the float model, or compile this one",
               model.path.string());
  Scheme scheme = Scheme::from(options);
  const Annotation annotation =
      concerning(model.path.string(), [&] { return annotate(graph, scheme); });
  if (annotation.layers.empty())
    log_warning(
        "no Conv, Gemm or MatMul with constant weights is left to quantize; the model stays float");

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
  if (outcome.preprocess.empty()) outcome.preprocess = json_of(model.inputs.stated_preprocess());

  insert_qdq(graph, annotation, ranges, scheme);
  verify_types(graph);
  graph.metadata["quantc.settings"] = scheme.to_json();
  if (!outcome.preprocess.empty()) graph.metadata[kPreprocessKey] = outcome.preprocess;
  if (!annotation.kept_float.empty())
    graph.metadata[kKeptFloatKey] = to_text(Json(annotation.kept_float));
  return outcome;
}

}  // namespace quantc
