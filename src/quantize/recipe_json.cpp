#include "quantize/recipe_json.h"

#include <cmath>

#include "support/encoding.h"
#include "support/error.h"
#include "support/text.h"

namespace quantc::quantization {
namespace {

/// Long lists that nobody edits are deflated and in base64.
template <class T>
std::string packed(const std::vector<T>& values) {
  return to_base64(
      deflated({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}));
}

template <class T>
std::vector<T> unpacked(const Json& json) {
  const std::string bytes = inflated(from_base64(json.get<std::string>()), kMaxElements);
  std::vector<T> values(bytes.size() / sizeof(T));
  std::copy_n(bytes.data(), values.size() * sizeof(T), reinterpret_cast<char*>(values.data()));
  return values;
}

bool are_finite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

}  // namespace

Json json_of(const Rescaling& rescaling) {
  Json json{{"version", 1}, {"shifts", Json::object()}, {"gains", Json::object()}};
  for (const auto& [tensor, shift] : rescaling.shifts)
    json["shifts"][tensor] = {
        {"factors", shift.factors}, {"addends", shift.addends}, {"pads", shift.pads}};
  for (const auto& [tensor, steps] : rescaling.channel_scales)
    json["gains"][tensor] = packed(steps);
  return json;
}

Rescaling rescaling_from(const Json& json) {
  if (json.at("version") != 1) fail_input("its rescaling is of a newer version; upgrade quantc");
  Rescaling rescaling;
  for (const auto& entry : json.at("shifts").items()) {
    InputShift& shift = rescaling.shifts[entry.key()];
    entry.value().at("factors").get_to(shift.factors);
    entry.value().at("addends").get_to(shift.addends);
    entry.value().at("pads").get_to(shift.pads);
    if (shift.factors.size() != shift.addends.size() || !are_finite(shift.addends) ||
        !std::ranges::all_of(shift.factors, [](float factor) { return std::isnormal(factor); }))
      fail_input("the shift of {} is damaged", quote(entry.key()));
  }
  for (const auto& entry : json.at("gains").items()) {
    const auto& steps = rescaling.channel_scales[entry.key()] = unpacked<int8_t>(entry.value());
    if (std::ranges::any_of(steps, [](int step) { return std::abs(step) > kMostScaleSteps; }))
      fail_input("the gains of {} are damaged", quote(entry.key()));
  }
  return rescaling;
}

Json json_of(const FittedLayer& layer) {
  Json json{{"weights", layer.fingerprint},
            {"nudges", packed(layer.nudges)},
            {"bias_shifts", packed(layer.bias_shifts)}};
  if (layer.int16_run > 0) json["safe_run"] = layer.int16_run;
  return json;
}

FittedLayer fitted_layer_from(const Json& json) {
  FittedLayer layer{json.at("weights").get<std::string>(), unpacked<int8_t>(json.at("nudges")),
                    unpacked<float>(json.at("bias_shifts")), json.value("safe_run", 0)};
  if (layer.int16_run != 0 && layer.int16_run != 2 && layer.int16_run != 4)
    fail_input("a layer's safe_run must be 2 or 4");
  if (!are_finite(layer.bias_shifts)) fail_input("a layer's bias shifts are damaged");
  return layer;
}

}  // namespace quantc::quantization
