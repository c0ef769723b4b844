#include "quantize/calibrate.h"

#include "execute/float_engine.h"
#include "passes/bind_shapes.h"
#include "quantize/methods.h"
#include "support/log.h"
#include "support/progress.h"
#include "support/text.h"
#include "support/threads.h"

namespace quantc {
namespace {

class Calibrator {
 public:
  Calibrator(const Graph& graph, const std::vector<std::string>& tensors, CalibrationData data)
      : graph_(graph), data_(std::move(data)) {
    for (const std::string& name : tensors) {
      observers_[name] = [this, &statistics = statistics_[name]](std::span<const float> values) {
        if (counting_) {
          statistics.histogram.add(values);
        } else {
          statistics.add_extremes(values);
        }
      };
    }
  }

  Calibration run(const Scheme& scheme) && {
    const Method& method = find_method(scheme.method);
    sweep("finding ranges");
    for (auto& [name, statistics] : statistics_) {
      if (statistics.settle())
        log_warning("the tensor {} held a mask's {:g}, which is left out of its range", quote(name),
                    statistics.deep.low);
    }
    if (method.needs_histogram) {
      counting_ = true;
      sweep("filling histograms");
    }
    for (const auto& [name, statistics] : statistics_) {
      if (statistics.non_finite > 0)
        log_warning("the tensor {} held {} that were NaN or infinite; they were ignored",
                    quote(name), counted(statistics.non_finite, "value"));
      const bool all_zero = statistics.magnitude() == 0;
      if (all_zero) log_warning("the tensor {} was zero on all the calibration data", quote(name));
      result_.ranges[name] = all_zero ? ValueRange{} : method.choose(statistics, scheme);
    }
    return std::move(result_);
  }

 private:
  /// Leaves only the samples that were read, so that a second sweep sees the same and warns of
  /// none.
  void sweep(const std::string& label) {
    Feeder feeder(data_.data, data_.format, thread_count(), data_.most_samples);
    ProgressBar progress(label, feeder.expected_samples());
    data_.data.samples.clear();
    while (const auto feed = feeder.next()) {
      engine_for(feed->inputs).run(feed->inputs);
      std::ranges::copy(feed->samples, std::back_inserter(data_.data.samples));
      progress.advance(feed->samples.size());
    }
    result_.samples = data_.data.samples.size();
  }

  Engine& engine_for(const Tensors& inputs) {
    const std::vector<Shape> shapes = shapes_of(inputs);
    if (!engine_) result_.input_shapes = shapes;
    if (!engine_ || shapes != engine_shapes_) {
      engine_.reset();
      engine_ = make_float_engine(bind_shapes(graph_, shapes), observers_);
      engine_shapes_ = shapes;
    }
    return *engine_;
  }

  const Graph& graph_;
  CalibrationData data_;
  std::map<std::string, TensorStatistics> statistics_;
  Observers observers_;
  bool counting_ = false;
  std::unique_ptr<Engine> engine_;
  std::vector<Shape> engine_shapes_;
  Calibration result_;
};

}  // namespace

Calibration calibrate(const Graph& graph, const std::vector<std::string>& tensors,
                      CalibrationData data, const Scheme& scheme) {
  return Calibrator(graph, tensors, std::move(data)).run(scheme);
}

}  // namespace quantc
