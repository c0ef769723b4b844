#include "quantize/calibrate/methods.h"

#include <array>

#include "support/choice.h"

namespace quantc::quantization {
namespace {

ValueRange minmax_range(const TensorStatistics& statistics, const Scheme& /*scheme*/) {
  return statistics.extremes;
}

}  // namespace

const Method& find_method(std::string_view name) {
  static constexpr std::array<Method, 6> kMethods{{
      {kAutoMethod, false, nullptr},
      {"kl", true, kl_range},
      {"minmax", false, minmax_range},
      {"percentile", true, percentile_range},
      {"mse", true, mse_range},
      {kGlobalScaleMethod, false, nullptr},
  }};
  return choose(kMethods, "--calib-method", name);
}

}  // namespace quantc::quantization
