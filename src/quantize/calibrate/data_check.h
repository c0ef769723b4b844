#pragma once

#include <cmath>
#include <set>

#include "quantize/calibrate/calibrate.h"

namespace quantc::quantization {

/// Looks at calibration data as it streams by, for signs that it is not what the model will meet.
class DataCheck {
 public:
  explicit DataCheck(const CalibrationData& data);

  void add(const data::Feed& feed);
  /// Logs each doubt as a warning, and returns them. Tensors that cannot have come from the
  /// preprocessing are refused.
  std::vector<std::string> warn() const;

 private:
  static constexpr size_t kProbes = 256;

  void add_sample(std::span<const float> values);
  std::optional<std::string> likeness_doubt() const;
  std::optional<std::string> range_doubt() const;
  void refuse_foreign_range() const;

  std::string source_;
  bool has_images_;
  std::optional<ValueRange> expected_;  ///< Of the first input, by the stated preprocessing.
  std::optional<ValueRange> fed_;       ///< By the preprocessing that the images get.
  size_t samples_ = 0;
  size_t rows_ = 0;
  std::set<std::string> fingerprints_;
  size_t feeds_ = 0;
  ValueRange seen_{INFINITY, -INFINITY};
  std::vector<float> first_;  ///< The first sample's probes.
  double change_ = 0;         ///< The others' squared distances from those.
};

}  // namespace quantc::quantization
