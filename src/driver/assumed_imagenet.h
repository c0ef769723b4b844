#pragma once

#include "driver/model.h"
#include "quantize/calibrate.h"

namespace quantc {

/// Refuses the assumed preprocessing if, with it, the classifier is unsure of nearly every image.
void check_assumed_imagenet(const Model& model, const CalibrationData& data);

}  // namespace quantc
