#include "driver/accuracy_check.h"

#include "driver/class_order.h"
#include "quantize/calibrate/missing_ranges.h"
#include "quantize/recovery/rescue.h"
#include "quantize/recovery/widening.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::driver {
namespace {

constexpr size_t kCalibrationSamplesToCheck = 128;
}  // namespace

AccuracyCheck::AccuracyCheck(const QuantizeOptions& options, const Model& model, data::Dataset data)
    : options_(options), model_(model), baseline_(model), data_(model.samples_in(std::move(data))) {
  if (options.data.empty()) data_.shuffle(options.quantization.seed);
  // Without --calib, the preprocessing may yet come from the cache.
  if (options.quantization.calib.empty() && !options.quantization.calib_cache.empty()) return;
  start("");
}

void AccuracyCheck::start(const std::string& preprocess) {
  if (!preprocess.empty()) baseline_.inputs().set_metadata(preprocess);
  const data::FeedFormat format = baseline_.inputs().format_for(data_);
  if (!settle_class_order(data_, format, baseline_)) {
    if (!options_.data.empty()) refuse_class_order(data_);
    for (data::Sample& sample : data_.samples) sample.label.reset();  // calibration needs none
  }
  // The model holds its task by now.
  EvaluationSettings settings{
      {},
      {.batch = {}, .shapes = {}, .preprocess = {}, .data = options_.input.data},
      options_.labels,
      kCalibrationSamplesToCheck};
  if (!options_.data.empty()) {
    settings.gates = {options_.max_drop, options_.min_sqnr};
    settings.limit = SIZE_MAX;
  }
  Evaluation& evaluation = evaluation_.emplace(data_, format, &baseline_, settings);
  evaluation.check(baseline_, baseline_.run(evaluation.some_feeds(1).at(0))[0]);
}

CheckedFile AccuracyCheck::measure(const QuantizationPlan& plan) {
  CheckedFile file{quantized_file(model_, plan), {}};
  // From its bytes and in the default engine, so that `eval` on the file gives the same figures.
  const TemporaryDirectory folder;
  write_file(folder.path() / "candidate.onnx", file.bytes);
  Runner runner(folder.path() / "candidate.onnx", {options_.input.batch, options_.input.shapes, {}},
                {"", {.cxx = options_.toolchain.target == "host" ? options_.toolchain.cxx : ""}});
  file.evaluation = evaluation_.value().of(runner);
  file.contrasts = evaluation_->contrasts();
  return file;
}

CheckedFile AccuracyCheck::enforce(QuantizationPlan& plan) {
  if (!evaluation_) start(plan.preprocess);
  CheckedFile best = measure(plan);
  const std::vector<std::string> failures = best.evaluation.value().failed_gates;
  if (failures.empty() || plan.scheme.dynamic) return best;
  const auto holds = [&](QuantizationPlan trial, const std::string& change) {
    if (trial.scheme.needs_data())
      quantization::settle_missing_ranges(model_.graph, trial.calibration, trial.scheme,
                                          trial.data);
    trial.score.reset();
    CheckedFile file = measure(trial);
    const std::vector<std::string>& failed = file.evaluation.value().failed_gates;
    log_info("with {}, {}", change, failed.empty() ? "the gate holds" : failed[0]);
    if (!failed.empty()) return false;
    best = std::move(file);
    plan = std::move(trial);
    return true;
  };
  const std::vector<Tensors> feeds = some_feeds(quantization::kFeedsForLayerErrors);
  QuantizationPlan original = plan;
  const auto offers =
      quantization::all_widening_offers(model_.graph, plan.calibration.recipe, plan.scheme, feeds);
  const auto widened = [&](size_t count) {
    QuantizationPlan trial = original;
    quantization::widen(std::span(offers).first(count), trial.calibration.recipe);
    return trial;
  };
  log_info("{}; trying {}", failures[0],
           offers.empty() ? "the costliest layers in float" : "16 bits for more tensors");
  if (quantization::fewest(offers.size(), [&](size_t count) {
        return holds(widened(count), counted(count, "more tensor") + " in 16 bits");
      }) > 0)
    return best;

  original = widened(offers.size());
  const std::vector<quantization::MeasuredLayer> layers =
      quantization::float_candidates(quantization::measure_layers(
          original.prepare(model_).graph, quantized_graph(model_, original), feeds));
  quantization::fewest(layers.size(), [&](size_t count) {
    QuantizationPlan trial = original;
    for (const quantization::MeasuredLayer& layer : std::span(layers).first(count))
      trial.calibration.recipe.kept_float[layer.result] =
          fmt::format("the accuracy gate needed it; in int8 it caused about {:.0f}% of the error",
                      layer.error.share_percent);
    return holds(std::move(trial), counted(count, "layer") + " in float");
  });
  return best;
}

}  // namespace quantc::driver
