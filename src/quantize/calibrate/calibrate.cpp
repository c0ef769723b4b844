#include "quantize/calibrate/calibrate.h"

#include "execute/float_runner.h"
#include "quantize/calibrate/data_check.h"
#include "quantize/calibrate/methods.h"
#include "support/progress.h"
#include "support/threads.h"

namespace quantc::quantization {
namespace {

using Visit = std::function<void(const data::Feed&)>;

/// Leaves only the samples that were read, so that a second sweep sees the same.
void sweep(const std::string& label, CalibrationData& data, const Visit& visit) {
  data::Feeder feeder(data.data, data.format, thread_count(), data.most_samples);
  ProgressBar progress(label, feeder.expected_samples());
  data.data.samples.clear();
  while (const auto feed = feeder.next()) {
    visit(*feed);
    std::ranges::copy(feed->samples, std::back_inserter(data.data.samples));
    progress.advance(feed->samples.size());
  }
  feeder.require_most_readable();
}

/// `visit` sees each feed once.
Ranges sweep_for_ranges(const Graph& graph, const std::vector<std::string>& tensors,
                        CalibrationData data, const Scheme& scheme, const Visit& visit) {
  const Method& method = find_method(scheme.method);
  std::map<std::string, TensorStatistics> statistics;
  bool counting = false;
  execute::FloatRunner runner(graph);
  for (const std::string& name : tensors) {
    runner.watch(name, [&, &own = statistics[name]](const Shape&, std::span<const float> values) {
      if (counting) {
        own.histogram.add(values);
      } else {
        own.add_extremes(values);
      }
    });
  }
  sweep("finding ranges", data, [&](const data::Feed& feed) {
    visit(feed);
    runner.run(feed.inputs);
  });
  for (auto& [name, own] : statistics) settle_and_warn(name, own);
  counting = method.needs_histogram;
  if (counting)
    sweep("filling histograms", data, [&](const data::Feed& feed) { runner.run(feed.inputs); });
  Ranges ranges;
  for (const auto& [name, own] : statistics)
    ranges[name] = own.magnitude() == 0 ? ValueRange{} : method.choose(own, scheme);
  return ranges;
}

}  // namespace

Calibration calibrate(const Graph& graph, const std::vector<std::string>& tensors,
                      const CalibrationData& data, const Scheme& scheme) {
  Calibration result;
  DataCheck check(data);
  result.recipe.ranges =
      sweep_for_ranges(graph, tensors, data, scheme, [&](const data::Feed& feed) {
        result.samples += feed.samples.size();
        check.add(feed);
        if (result.judged.feeds.size() < JudgedFeeds::most_like(feed.inputs))
          result.judged.feeds.push_back(feed.inputs);
      });
  result.input_shapes = median_shapes(result.judged.feeds);
  result.doubts = check.warn();
  return result;
}

Ranges ranges_of(const Graph& graph, const std::vector<std::string>& tensors,
                 const CalibrationData& data, const Scheme& scheme) {
  return sweep_for_ranges(graph, tensors, data, scheme, [](const data::Feed&) {});
}

JudgedFeeds judged_feeds_of(const CalibrationData& data, bool may_hold_back) {
  data::Feeder feeder(data.data, data.format, thread_count(), data.most_samples);
  std::optional<data::Feed> feed = feeder.next();
  const size_t most = JudgedFeeds::most_like(feed.value().inputs);
  const size_t spare = feeder.expected_samples() / feed->samples.size() / JudgedFeeds::kOneIn;
  JudgedFeeds judged{.are_held_back = may_hold_back && spare > 0};
  const size_t count = judged.are_held_back ? std::min(most, spare) : most;
  for (; feed && judged.feeds.size() < count; feed = feeder.next())
    judged.feeds.push_back(std::move(feed->inputs));
  return judged;
}

}  // namespace quantc::quantization
