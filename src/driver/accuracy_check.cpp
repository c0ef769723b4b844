#include "driver/accuracy_check.h"

#include "data/class_names.h"
#include "execute/metrics.h"
#include "onnx/export.h"
#include "quantize/analysis/layer_errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc {
namespace {

constexpr size_t kCalibrationSamplesToCheck = 128;
/// Past this share of the multiply-adds, the result would hardly be an int8 model.
constexpr double kMostFloatShare = 0.5;

/// The costliest layers that may go back to float, passing over any that is too large.
std::vector<MeasuredLayer> float_candidates(std::vector<MeasuredLayer> layers) {
  double room = 0;
  for (const MeasuredLayer& layer : layers)
    room += kMostFloatShare * static_cast<double>(layer.macs);
  std::vector<MeasuredLayer> candidates;
  for (MeasuredLayer& layer : layers) {
    if (static_cast<double>(layer.macs) > room) continue;
    room -= static_cast<double>(layer.macs);
    candidates.push_back(std::move(layer));
  }
  return candidates;
}

}  // namespace

AccuracyCheck::AccuracyCheck(const QuantizeOptions& options, const Model& model)
    : options_(options),
      model_(model),
      baseline_(model),
      data_(Dataset::open(options.data.empty() ? options.quantization.calib : options.data)) {
  if (options.data.empty()) data_.shuffle(options.quantization.seed);
  // Without --calib, the preprocessing may yet come from the cache.
  if (options.quantization.calib.empty() && !options.quantization.calib_cache.empty()) return;
  start("");
}

void AccuracyCheck::start(const std::string& preprocess) {
  if (!preprocess.empty()) baseline_.inputs().set_metadata(preprocess);
  const Evaluation& evaluation =
      evaluation_.emplace(data_, baseline_.inputs().format_for(data_), &baseline_,
                          Gates{options_.max_drop, options_.min_sqnr},
                          options_.data.empty() ? kCalibrationSamplesToCheck : SIZE_MAX);
  const Tensor output = baseline_.run(evaluation.some_feeds(1).at(0))[0];
  evaluation.check_output(output);
  if (const size_t classes = class_count(output.type()); classes > 0)
    class_names_ = ClassNames(options_.labels).for_classes(classes);
}

CheckedFile AccuracyCheck::measure(const QuantizationPlan& plan) {
  CheckedFile file{export_onnx(quantized_graph(model_, plan)), {}};
  // From its bytes and in the default engine, so that `eval` on the file gives the same figures.
  const TemporaryDirectory folder;
  write_file(folder.path() / "candidate.onnx", file.bytes);
  Runner runner(folder.path() / "candidate.onnx", {options_.input.batch, options_.input.shapes, {}},
                {"", {.cxx = options_.toolchain.target == "host" ? options_.toolchain.cxx : ""}});
  file.evaluation = evaluation_.value().of(runner);
  return file;
}

CheckedFile AccuracyCheck::enforce(QuantizationPlan& plan) {
  if (!evaluation_) start(plan.preprocess);
  CheckedFile best = measure(plan);
  const std::vector<std::string> failures = best.evaluation.value().failed_gates;
  if (failures.empty()) return best;
  log_info("{}; trying the costliest layers in float", failures[0]);
  const std::vector<MeasuredLayer> layers = float_candidates(measure_layers(
      plan.prepare(model_).graph, quantized_graph(model_, plan), some_feeds(kFeedsForLayerErrors)));

  const QuantizationPlan original = plan;
  const auto holds_with = [&](size_t count) {
    QuantizationPlan trial = original;
    Recipe& recipe = trial.calibration.recipe;
    for (const MeasuredLayer& layer : std::span(layers).first(count))
      recipe.kept_float[layer.result] =
          fmt::format("the accuracy gate needed it; in int8 it caused about {:.0f}% of the error",
                      layer.error.share_percent);
    if (trial.scheme.needs_data() && trial.prepare(model_).missing_range(recipe.ranges))
      return false;
    CheckedFile file = measure(trial);
    const std::vector<std::string>& failed = file.evaluation.value().failed_gates;
    log_info("with {} in float, {}", counted(count, "layer"),
             failed.empty() ? "the gate holds" : failed[0]);
    if (!failed.empty()) return false;
    best = std::move(file);
    plan = std::move(trial);
    return true;
  };
  // Doubles the number until it is enough, and then halves the gap to the last that was not.
  size_t too_few = 0;
  size_t enough = 0;
  while (enough == 0 && too_few < layers.size()) {
    const size_t count = std::clamp<size_t>(2 * too_few, 1, layers.size());
    (holds_with(count) ? enough : too_few) = count;
  }
  while (enough > too_few + 1) {
    const size_t count = (too_few + enough) / 2;
    (holds_with(count) ? enough : too_few) = count;
  }
  return best;
}

}  // namespace quantc
