#pragma once

#include "quantc/options.h"
#include "quantize/scheme.h"
#include "support/choice.h"
#include "target/target.h"

// The stages never see the API's options, only their own settings.

namespace quantc::driver {

/// Checks the options, and fills in the preset and the defaults.
quantization::Scheme scheme_from(const QuantizationOptions& options);

inline target::Target target_of(const ToolchainOptions& options) {
  if (!options.os.empty()) one_of({"linux", "windows"}, "--os", options.os);
  return target::target_for(options.target, options.cuda_arch, options.device.value_or(0));
}

}  // namespace quantc::driver
