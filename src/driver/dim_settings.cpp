#include "driver/dim_settings.h"

#include "ir/type.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc::driver {
namespace {

constexpr int kDimsVersion = 1;
constexpr std::array kDimKeys{std::pair{"usual", &DimOptions::usual},
                              std::pair{"least", &DimOptions::least},
                              std::pair{"most", &DimOptions::most}};

bool is_in_order(const DimOptions& dim) {
  const int64_t least = dim.least.value_or(1);
  return std::ranges::is_sorted(
      Shape{1, least, dim.usual.value_or(least), dim.most.value_or(kMaxElements), kMaxElements});
}

}  // namespace

DimSettings read_dim_settings(const std::string& text) {
  if (text.empty()) return {};
  return concerning(fmt::format("the metadata {}", kDimsKey), [&] {
    const auto refuse = [] {
      fail_input("it is damaged; correct it, or remove it and give --dim");
    };
    const Json json = parse_json_or_null(text);
    if (!json.is_object() || !json.value("axes", Json()).is_object()) refuse();
    if (json.value("version", Json(kDimsVersion)) != kDimsVersion)
      fail_input("its version is not known to this quantc; upgrade it");
    DimSettings settings;
    for (const auto& axis : json["axes"].items()) {
      DimOptions& dim = settings[axis.key()];
      size_t known = 0;
      for (const auto& [key, member] : kDimKeys) {
        if (!axis.value().contains(key) || !axis.value()[key].is_number_integer()) continue;
        dim.*member = axis.value()[key].get<int64_t>();
        ++known;
      }
      if (known != axis.value().size() || !is_in_order(dim)) refuse();
    }
    return settings;
  });
}

std::string to_json(const DimSettings& settings) {
  Json axes = Json::object();
  for (const auto& [name, dim] : settings) {
    for (const auto& [key, member] : kDimKeys) {
      if (const auto size = dim.*member) axes[name][key] = *size;
    }
  }
  return to_text(Json{{"version", kDimsVersion}, {"axes", axes}});
}

DimSettings with_flags(DimSettings stored, const DimSettings& flags) {
  for (const auto& [name, given] : flags) {
    if (!is_in_order(given)) {
      fail_usage("--dim {}: the sizes must be from 1 to {}, with the usual one within its bounds",
                 quote(name), kMaxElements);
    }
    DimOptions& dim = stored[name];
    if (given.least || given.most)
      std::tie(dim.least, dim.most) = std::tie(given.least, given.most);
    const int64_t least = dim.least.value_or(1);
    const int64_t most = dim.most.value_or(kMaxElements);
    if (dim.usual) dim.usual = std::clamp(*dim.usual, least, most);
    if (given.usual) dim.usual = given.usual;
    if (!is_in_order(dim)) {
      fail_usage(
          "--dim {0}: the model's bounds are {1} to {2}; give new ones too, as in "
          "LEAST..MOST:USUAL",
          quote(name), least, most);
    }
  }
  return stored;
}

}  // namespace quantc::driver
