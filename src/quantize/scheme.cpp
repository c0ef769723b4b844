#include "quantize/scheme.h"

#include <array>
#include <cmath>

#include "quantize/methods.h"
#include "support/choice.h"
#include "support/json.h"

namespace quantc {
namespace {

/// It leaves room for a weight's scale, before their product is no longer a normal number.
constexpr float kLeastActivationScale = 0x1p-100F;

struct NamedStep {
  std::string_view name;
  Step step;
};

constexpr std::array<NamedStep, 9> kSteps{{
    {"fused-activations", Step::kFusedActivations},
    {"rounding", Step::kRounding},
    {"pixel-grid", Step::kPixelGrid},
    {"equalization", Step::kEqualization},
    {"smoothing", Step::kSmoothing},
    {"range-search", Step::kRangeSearch},
    {"safe-weights", Step::kSafeWeights},
    {"mixed-precision", Step::kMixedPrecision},
    {"bias-correction", Step::kBiasCorrection},
}};

void read_skipped_steps(const QuantizationOptions& options, Scheme& scheme) {
  if (!options.skip_recovery.empty() && scheme.method != kAutoMethod)
    fail_usage("--skip-recovery goes with --calib-method auto; the others recover nothing");
  for (const std::string& list : options.skip_recovery) {
    for (const std::string& word : split(list, ','))
      scheme.skipped_steps.push_back(choose(kSteps, "--skip-recovery", trim(word)).step);
  }
}

void read_runtime(const QuantizationOptions& options, Scheme& scheme) {
  if (options.for_runtime.empty()) return;
  scheme.runtime = find_runtime(options.for_runtime);
  const auto needed = scheme.runtime.activations;
  if (!needed) return;
  const bool stated = !options.activations.empty() || !options.scheme.empty();
  const DType given = std::exchange(scheme.activations, *needed);
  if (stated && given != *needed)
    fail_usage("--for {} needs --activations {}", scheme.runtime.name, scheme.activations_word());
}

Scheme relay_preset() {
  return {.method = std::string(kGlobalScaleMethod),
          .activations = DType::kS8,
          .per_channel = false,
          .power2_weights = true,
          .keep_float = {{"conv:0", false}, {"Gemm", false}, {"MatMul", false}}};
}

void check_dynamic(const QuantizationOptions& options) {
  for (const auto& [flag, given] : {std::pair{"--calib", !options.calib.empty()},
                                    {"--calib-cache", !options.calib_cache.empty()},
                                    {"--calib-method", !options.calib_method.empty()},
                                    {"--global-scale", options.global_scale.has_value()},
                                    {"--scheme", !options.scheme.empty()},
                                    {"--activations s8", options.activations == "s8"},
                                    {"--power-of-2", options.power_of_2},
                                    {"--for tensorrt", options.for_runtime == "tensorrt"},
                                    {"--no-float-outputs", !options.float_outputs}}) {
    if (given)
      fail_usage(
          "{} has no use with --dynamic, which finds u8 scales at run time; drop one of them",
          flag);
  }
}

}  // namespace

Scheme Scheme::from(const QuantizationOptions& options) {
  Scheme scheme;
  if (options.dynamic) {
    check_dynamic(options);
    scheme.dynamic = true;
    scheme.method = "dynamic";
  }
  if (!options.scheme.empty()) {
    one_of({"relay"}, "--scheme", options.scheme);
    scheme = relay_preset();
  }
  if (!options.calib_method.empty()) scheme.method = find_method(options.calib_method).name;
  if (!options.activations.empty())
    scheme.activations = one_of({"u8", "s8"}, "--activations", options.activations) == "u8"
                             ? DType::kU8
                             : DType::kS8;
  if (!options.weights.empty())
    scheme.per_channel =
        one_of({"per-channel", "per-tensor"}, "--weights", options.weights) == "per-channel";
  if (!options.weight_scale.empty())
    scheme.power2_weights =
        one_of({"max", "power2"}, "--weight-scale", options.weight_scale) == "power2";
  scheme.weight_bits = options.weight_bits.value_or(scheme.weight_bits);
  if (scheme.weight_bits != 7 && scheme.weight_bits != 8)
    fail_usage("--weight-bits must be 8 or 7");
  read_runtime(options, scheme);
  read_skipped_steps(options, scheme);
  scheme.power_of_2 = options.power_of_2;
  scheme.float_outputs = options.float_outputs;
  if (const auto limit = options.global_scale) {
    if (scheme.needs_data()) fail_usage("--global-scale goes with --calib-method global-scale");
    if (!(*limit >= 1e-9 && *limit <= 1e9))
      fail_usage("--global-scale must be a positive number, from 1e-9 to 1e9");
    scheme.global_scale = static_cast<float>(*limit);
  }
  if (options.calib_samples < 1) fail_usage("--calib-samples must be at least 1");
  if (std::ranges::count(options.keep_float, "none") > 0) scheme.keep_float.clear();
  for (const std::string& pattern : options.keep_float) {
    if (pattern != "none") scheme.keep_float.push_back({pattern, true});
  }
  return scheme;
}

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
  for (const KeepFloatRule& rule : keep_float) json["keep_float"].push_back(rule.pattern);
  for (const Step step : skipped_steps) json["skip_recovery"].push_back(name_of(step));
  return to_text(json);
}

float power_of_two_above(float value) {
  int exponent = 0;
  return std::frexp(value, &exponent) == 0.5F ? value : std::ldexp(1.0F, exponent);
}

Quantization activation_quantization(ValueRange range, const Scheme& scheme) {
  const bool symmetric = scheme.activations == DType::kS8;
  const auto finish = [&](double scale) {
    const float floored = std::max(static_cast<float>(scale), kLeastActivationScale);
    return scheme.power_of_2 ? power_of_two_above(floored) : floored;
  };
  if (!scheme.needs_data())
    return {scheme.activations, finish(scheme.global_scale / 128.0), symmetric ? 0 : 128};
  const double low = std::min(range.low, 0.0F);
  const double high =
      low == 0 && range.high <= 0 ? 1 : std::max(range.high, 0.0F);  // any range suits zeros
  if (symmetric) return {DType::kS8, finish(std::max(-low, high) / 127), 0};
  const float scale = finish((high - low) / 255);
  return {DType::kU8, scale, static_cast<int>(std::min(255L, std::lrint(-low / scale)))};
}

}  // namespace quantc
