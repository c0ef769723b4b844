#pragma once

#include "driver/model.h"
#include "quantize/calibrate/calibrate.h"

namespace quantc::driver {

/// Refuses the assumed preprocessing if, with it, the classifier is unsure of nearly every image.
void check_assumed_imagenet(const Model& model, const quantization::CalibrationData& data);

}  // namespace quantc::driver
