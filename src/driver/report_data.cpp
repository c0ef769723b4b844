#include "driver/report_data.h"

#include "data/image/thumbnail.h"
#include "data/tensors/npy.h"
#include "quantize/analysis/layer_errors.h"
#include "quantize/analysis/rounded_tensors.h"
#include "support/text.h"

namespace quantc::driver {
namespace {

constexpr size_t kMostPictures = 48;
constexpr int kPictureSide = 128;

std::vector<report::ChangedSample> changed_samples(const tasks::Task& task,
                                                   const EvalResult& evaluation,
                                                   bool shows_images) {
  std::vector<report::ChangedSample> samples;
  for (const ChangedAnswer& answer : evaluation.changed) {
    const data::Sample sample{answer.sample, {}, answer.record};
    const bool has_picture =
        shows_images && samples.size() < kMostPictures && !data::is_tensor_file(sample.path);
    samples.push_back(
        {data::Sample{report::shown_path(sample.path, answer.label.has_value()), {}, sample.record}
             .name(),
         task.shown_label(answer.baseline_class), task.shown_label(answer.own_class),
         answer.label ? task.shown_label(*answer.label) : "",
         has_picture ? data::to_png(data::thumbnail(sample.image(), kPictureSide)) : ""});
  }
  return samples;
}

report::DifferingSample differing_sample(const tasks::Task& task, const tasks::Contrast& contrast,
                                         bool shows_images) {
  constexpr int kSide = 460;
  const data::Sample& sample = contrast.sample;
  report::DifferingSample shown{
      data::Sample{report::shown_path(sample.path), {}, sample.record}.name(), contrast.remark};
  if (!shows_images) return shown;
  const data::Image image = data::thumbnail(sample.image(), kSide);
  shown.float_png = data::to_png(tasks::drawn(image, contrast.baseline, task));
  shown.int8_png = data::to_png(tasks::drawn(image, contrast.own, task));
  return shown;
}

/// Those that the costliest layers read come first.
void order_as_layers(std::vector<quantization::RoundedTensor>& tensors,
                     const std::vector<quantization::MeasuredLayer>& layers) {
  std::ranges::stable_sort(tensors, {}, [&](const quantization::RoundedTensor& tensor) {
    return std::ranges::find(layers, tensor.name, &quantization::MeasuredLayer::data) -
           layers.begin();
  });
}

}  // namespace

report::Report gather_report(const QuantizeOptions& options, const QuantizeResult& result,
                             const Model& model, const QuantizationPlan& plan,
                             const AccuracyCheck* check,
                             const std::vector<tasks::Contrast>& contrasts) {
  report::Report report{options, result};
  const fs::path& calib = options.quantization.calib;
  for (const std::string& doubt : plan.calibration.doubts)
    report.doubts.push_back(
        replaced(doubt, printable(calib.string()), printable(report::shown_path(calib).string())));
  if (check == nullptr) return report;
  const std::vector<Tensors> feeds = check->some_feeds(quantization::kFeedsForLayerErrors);
  const Graph rescaled = plan.prepare(model).graph;
  const Graph quantized = quantized_graph(model, plan);
  const std::vector<quantization::MeasuredLayer> layers =
      quantization::measure_layers(rescaled, quantized, feeds);
  for (const quantization::MeasuredLayer& layer : layers) report.layers.push_back(layer.error);
  report.tensors = quantization::describe_rounded_tensors(rescaled, quantized, feeds);
  order_as_layers(report.tensors, layers);
  report.changed = changed_samples(check->task(), result.evaluation.value(), options.report_images);
  for (const tasks::Contrast& contrast : contrasts)
    report.differing.push_back(differing_sample(check->task(), contrast, options.report_images));
  report.feeds = feeds.size();
  return report;
}

}  // namespace quantc::driver
