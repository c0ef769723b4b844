#include "quantize/calibrate.h"

#include "execute/float_runner.h"
#include "quantize/data_check.h"
#include "quantize/methods.h"
#include "support/progress.h"
#include "support/threads.h"

namespace quantc {
namespace {

/// Leaves only the samples that were read, so that a second sweep sees the same and warns of none.
void sweep(const std::string& label, CalibrationData& data,
           const std::function<void(const Feed&)>& visit) {
  Feeder feeder(data.data, data.format, thread_count(), data.most_samples);
  ProgressBar progress(label, feeder.expected_samples());
  data.data.samples.clear();
  while (const auto feed = feeder.next()) {
    visit(*feed);
    std::ranges::copy(feed->samples, std::back_inserter(data.data.samples));
    progress.advance(feed->samples.size());
  }
}

}  // namespace

Calibration calibrate(const Graph& graph, const std::vector<std::string>& tensors,
                      CalibrationData data, const Scheme& scheme) {
  const Method& method = find_method(scheme.method);
  std::map<std::string, TensorStatistics> statistics;
  bool counting = false;
  FloatRunner runner(graph);
  for (const std::string& name : tensors) {
    runner.watch(name, [&, &own = statistics[name]](const Shape&, std::span<const float> values) {
      if (counting) {
        own.histogram.add(values);
      } else {
        own.add_extremes(values);
      }
    });
  }
  Calibration result;
  DataCheck check(data);
  sweep("finding ranges", data, [&](const Feed& feed) {
    if (result.input_shapes.empty()) result.input_shapes = shapes_of(feed.inputs);
    check.add(feed);
    runner.run(feed.inputs);
  });
  result.doubts = check.warn();
  result.samples = data.data.samples.size();
  for (auto& [name, own] : statistics) settle_and_warn(name, own);
  counting = method.needs_histogram;
  if (counting)
    sweep("filling histograms", data, [&](const Feed& feed) { runner.run(feed.inputs); });
  for (const auto& [name, own] : statistics)
    result.recipe.ranges[name] = own.magnitude() == 0 ? ValueRange{} : method.choose(own, scheme);
  return result;
}

}  // namespace quantc
