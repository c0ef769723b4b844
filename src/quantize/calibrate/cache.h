#pragma once

#include <filesystem>
#include <string>

#include "quantize/calibrate/calibrate.h"

namespace quantc::quantization {

/// What --calib-cache stores: the ranges, and all that they depend on. docs/quantization.md has the
/// JSON.
struct CalibrationCache {
  std::string model;  ///< Fingerprint.
  std::string method;
  std::string activations;  ///< The activation type and scale rule, which `mse` optimizes for.
  std::string preprocess;   ///< JSON; empty for tensors.
  std::string data;         ///< Fingerprint of the samples drawn, in order.
  std::string recovery;     ///< For `auto` alone: the flags that steer it.
  std::optional<double> time_budget;
  Calibration calibration;

  static CalibrationCache read(const std::filesystem::path& path);
  std::string to_json() const;

  /// Refuses this cache unless it was made as `wanted` says. An empty field of `wanted` matches
  /// anything.
  void check_fresh(const std::filesystem::path& path, const CalibrationCache& wanted) const;
};

std::string fingerprint_of(const CalibrationData& data);

}  // namespace quantc::quantization
