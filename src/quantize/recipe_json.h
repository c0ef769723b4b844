#pragma once

#include "quantize/recipe.h"
#include "support/json.h"

// The parts of a recipe that caches and metadata store. Reading throws Json::exception, or refuses
// values out of range.

namespace quantc::quantization {

Json json_of(const Rescaling& rescaling);
Rescaling rescaling_from(const Json& json);

Json json_of(const FittedLayer& layer);
FittedLayer fitted_layer_from(const Json& json);

}  // namespace quantc::quantization
