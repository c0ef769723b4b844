#include "driver/settings.h"

#include "quantize/calibrate/methods.h"
#include "support/choice.h"

namespace quantc::driver {
namespace {

void read_skipped_steps(const QuantizationOptions& options, quantization::Scheme& scheme) {
  if (!options.skip_recovery.empty() && scheme.method != quantization::kAutoMethod)
    fail_usage("--skip-recovery goes with --calib-method auto; the others recover nothing");
  for (const std::string& list : options.skip_recovery) {
    for (const std::string& word : split(list, ','))
      scheme.skipped_steps.push_back(quantization::find_step(trim(word)));
  }
}

void read_runtime(const QuantizationOptions& options, quantization::Scheme& scheme) {
  if (options.for_runtime.empty()) return;
  scheme.runtime = quantization::find_runtime(options.for_runtime);
  const auto needed = scheme.runtime.activations;
  if (!needed) return;
  const bool stated = !options.activations.empty() || !options.scheme.empty();
  const DType given = std::exchange(scheme.activations, *needed);
  if (std::exchange(scheme.is_all_wide, false) || (stated && given != *needed))
    fail_usage("--for {} needs --activations {}", scheme.runtime.name, scheme.activations_word());
}

quantization::Scheme relay_preset() {
  return {.method = std::string(quantization::kGlobalScaleMethod),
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
                                    {"--activations u16", options.activations == "u16"},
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

quantization::Scheme scheme_from(const QuantizationOptions& options) {
  quantization::Scheme scheme;
  if (options.dynamic) {
    check_dynamic(options);
    scheme.dynamic = true;
    scheme.method = "dynamic";
  }
  if (!options.scheme.empty()) {
    one_of({"relay"}, "--scheme", options.scheme);
    scheme = relay_preset();
  }
  if (!options.calib_method.empty())
    scheme.method = quantization::find_method(options.calib_method).name;
  if (!options.activations.empty()) {
    const auto word = one_of({"u8", "s8", "u16"}, "--activations", options.activations);
    scheme.activations = word == "s8" ? DType::kS8 : DType::kU8;
    scheme.is_all_wide = word == "u16";
  }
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
  scheme.time_budget = options.time_budget.value_or(scheme.time_budget);
  if (!(scheme.time_budget >= 0 && scheme.time_budget <= 1000))
    fail_usage("--time-budget is in percent, from 0 to 1000");
  if (options.time_budget > 0 && scheme.method != quantization::kAutoMethod)
    fail_usage("--time-budget goes with --calib-method auto; the others spend no time");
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

}  // namespace quantc::driver
