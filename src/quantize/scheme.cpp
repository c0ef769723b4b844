#include "quantize/scheme.h"

#include <array>
#include <cmath>

#include "support/choice.h"
#include "support/json.h"

namespace quantc::quantization {
namespace {

/// It leaves room for a weight's scale, before their product is no longer a normal number.
constexpr float kLeastActivationScale = 0x1p-100F;

struct NamedStep {
  std::string_view name;
  Step step;
};

constexpr std::array<NamedStep, 10> kSteps{{
    {"fused-activations", Step::kFusedActivations},
    {"rounding", Step::kRounding},
    {"pixel-grid", Step::kPixelGrid},
    {"equalization", Step::kEqualization},
    {"smoothing", Step::kSmoothing},
    {"range-search", Step::kRangeSearch},
    {"widening", Step::kWidening},
    {"safe-weights", Step::kNonSaturating},
    {"mixed-precision", Step::kMixedPrecision},
    {"bias-correction", Step::kBiasCorrection},
}};

}  // namespace

Step find_step(std::string_view name) { return choose(kSteps, "--skip-recovery", name).step; }

std::string_view name_of(Step step) {
  return std::ranges::find(kSteps, step, &NamedStep::step)->name;
}

bool Scheme::allows(Step step) const { return std::ranges::count(skipped_steps, step) == 0; }

std::string Scheme::to_json() const {
  Json json{{"version", 1}, {"calib_method", method}};
  if (method == kGlobalScaleMethod) json["global_scale"] = global_scale;
  json.update({{"activations", activations_word()},
               {"weights", per_channel ? "per-channel" : "per-tensor"},
               {"weight_scale", power2_weights ? "power2" : "max"},
               {"weight_bits", weight_bits},
               {"for", runtime.name},
               {"power_of_2", power_of_2},
               {"float_outputs", float_outputs},
               {"keep_float", Json::array()}});
  if (time_budget != Scheme().time_budget) json["time_budget"] = time_budget;
  for (const KeepFloatRule& rule : keep_float) json["keep_float"].push_back(rule.pattern);
  for (const Step step : skipped_steps) json["skip_recovery"].push_back(name_of(step));
  return to_text(json);
}

float power_of_two_above(float value) {
  int exponent = 0;
  return std::frexp(value, &exponent) == 0.5F ? value : std::ldexp(1.0F, exponent);
}

qdq::Quantization activation_quantization(ValueRange range, const Scheme& scheme, bool is_wide) {
  const DType dtype = is_wide ? DType::kU16 : scheme.activations;
  const int most = is_wide ? UINT16_MAX : UINT8_MAX;
  const int middle = most / 2 + 1;
  const bool symmetric = dtype == DType::kS8;
  const auto finish = [&](double scale) {
    const float floored = std::max(static_cast<float>(scale), kLeastActivationScale);
    return scheme.power_of_2 ? power_of_two_above(floored) : floored;
  };
  if (!scheme.needs_data())
    return {dtype, finish(double{scheme.global_scale} / middle), symmetric ? 0 : middle};
  const double low = std::min(range.low, 0.0F);
  const double high =
      low == 0 && range.high <= 0 ? 1 : std::max(range.high, 0.0F);  // any range suits zeros
  if (symmetric) return {DType::kS8, finish(std::max(-low, high) / 127), 0};
  const float scale = finish((high - low) / most);
  return {dtype, scale, static_cast<int>(std::min<int64_t>(most, std::lrint(-low / scale)))};
}

}  // namespace quantc::quantization
