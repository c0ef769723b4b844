#pragma once

#include "driver/evaluation.h"
#include "driver/quantization.h"
#include "quantc/quantize.h"

namespace quantc::driver {

/// A QDQ file and how it did.
struct CheckedFile {
  std::string bytes;
  std::optional<EvalResult> evaluation;
  std::vector<tasks::Contrast> contrasts = {};
};

/// Compares what `quantize` makes with the float model: on --data or, for a report without that, on
/// some calibration samples.
class AccuracyCheck {
 public:
  /// Ahead of any work, this refuses data that cannot be fed and a gate with no metric.
  AccuracyCheck(const QuantizeOptions& options, const Model& model, data::Dataset data);

  /// Quantizes by the plan. If a gate fails, the plan gets as few of the costliest layers in float
  /// as let it hold; if none do, the result is the first, failed, one.
  CheckedFile enforce(QuantizationPlan& plan);

  std::vector<Tensors> some_feeds(size_t most) const {
    return evaluation_.value().some_feeds(most);
  }
  const tasks::Task& task() const { return evaluation_.value().task(); }

 private:
  CheckedFile measure(const QuantizationPlan& plan);
  void start(const std::string& preprocess);

  const QuantizeOptions& options_;
  const Model& model_;
  Runner baseline_;
  data::Dataset data_;
  std::optional<Evaluation> evaluation_;
};

}  // namespace quantc::driver
