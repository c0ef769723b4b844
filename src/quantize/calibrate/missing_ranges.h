#pragma once

#include "quantize/calibrate/calibrate.h"

namespace quantc::quantization {

/// Leaves no tensor to be rounded on a range that nothing has shown. One that lacks a range is
/// calibrated on `data`; without that, or if it was zero throughout, its readers stay float.
void settle_missing_ranges(const Graph& graph, Calibration& calibration, const Scheme& scheme,
                           const std::optional<CalibrationData>& data);

/// A cache may hold [0, 0] for a tensor that follows from shapes alone, and was never observed.
void forget_unobserved_ranges(const Graph& graph, Calibration& calibration);

}  // namespace quantc::quantization
