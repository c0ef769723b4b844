#include "quantize/calibrate/cache.h"

#include <cmath>

#include "data/text_file.h"
#include "quantize/calibrate/methods.h"
#include "quantize/recipe_json.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc::quantization {
namespace {

/// The first holds ranges alone. The second adds what `auto` found, without which they are wrong.
constexpr int kRangesVersion = 1;
constexpr int kRecoveryVersion = 2;
/// The third lists 16-bit tensors, whose ranges would ruin 8 bits.
constexpr int kWideVersion = 3;
constexpr const char* kFormat = "quantc.calibration";

ValueRange read_range(const std::string& name, const Json& json) {
  if (json.is_array() && json.size() == 2 && json[0].is_number() && json[1].is_number()) {
    const ValueRange range{json[0].get<float>(), json[1].get<float>()};
    if (std::isfinite(range.low) && std::isfinite(range.high) && range.low <= range.high)
      return range;
  }
  fail_input("the range of {} must be [low, high], two finite numbers in that order", quote(name));
}

void read_recovery(const Json& json, CalibrationCache& cache) {
  Recipe& recipe = cache.calibration.recipe;
  json.at("recovery").get_to(cache.recovery);
  for (const Json& step : json.at("steps"))
    cache.calibration.steps.push_back({step.at("name"), step.at("sqnr_db"), step.at("kept")});
  json.at("kept_float").get_to(recipe.kept_float);
  if (json.contains("wide")) json["wide"].get_to(recipe.wide);
  if (json.contains("time_budget")) cache.time_budget = json["time_budget"].get<double>();
  recipe.rescaling = rescaling_from(json.at("rescaling"));
  for (const auto& entry : json.at("layers").items())
    recipe.layers[entry.key()] = fitted_layer_from(entry.value());
}

/// An object laid out by hand, with one entry to a line for editing and for diffs.
std::string in_lines(const std::vector<std::string>& entries) {
  return "{\n    " + join(entries, ",\n    ") + "\n  }";
}

std::string recovery_text(const Recipe& recipe) {
  std::vector<std::string> layers;
  for (const auto& [name, layer] : recipe.layers)
    layers.push_back(fmt::format("{}: {}", to_text(Json(name)), to_text(json_of(layer))));
  return fmt::format(",\n  \"kept_float\": {},\n  \"rescaling\": {},\n  \"layers\": {}",
                     to_text(Json(recipe.kept_float)), to_text(json_of(recipe.rescaling)),
                     in_lines(layers));
}

CalibrationCache from_json(const Json& json) {
  if (!json.is_object() || json.value("format", Json()) != kFormat)
    fail_input("it is not a calibration cache; give --calib-cache another file name");
  const int version = json.at("version").get<int>();
  if (version < kRangesVersion || version > kWideVersion)
    fail_input("its version {} is not known to this quantc; upgrade quantc",
               to_text(json["version"]));
  CalibrationCache cache;
  json.at("model").get_to(cache.model);
  json.at("method").get_to(cache.method);
  try {
    find_method(cache.method);
  } catch (const Error&) {
    fail_input("its method {} is not one of --calib-method's", quote(cache.method));
  }
  json.at("grid").get_to(cache.activations);
  json.at("data").get_to(cache.data);
  if (!json.at("preprocess").is_null())
    cache.preprocess = data::Preprocess::from_json(to_text(json["preprocess"])).to_json();
  json.at("samples").get_to(cache.calibration.samples);
  json.at("input_shapes").get_to(cache.calibration.input_shapes);
  const Json& ranges = json.at("ranges");
  for (auto entry = ranges.begin(); entry != ranges.end(); ++entry)
    cache.calibration.recipe.ranges[entry.key()] = read_range(entry.key(), *entry);
  if (version >= kRecoveryVersion) read_recovery(json, cache);
  return cache;
}

}  // namespace

CalibrationCache CalibrationCache::read(const fs::path& path) {
  const std::string text = data::read_text(path);
  return concerning(path.string(), [&] {
    try {
      return from_json(parse_json(text));
    } catch (const Json::exception& error) {
      fail_input("it is not a valid calibration cache; mend or delete it ({})",
                 printable(error.what()));
    }
  });
}

std::string CalibrationCache::to_json() const {
  const bool recovers = !recovery.empty();
  const std::set<std::string>& wide = calibration.recipe.wide;
  Json header{{"format", kFormat},
              {"version", !wide.empty() ? kWideVersion
                          : recovers    ? kRecoveryVersion
                                        : kRangesVersion},
              {"model", model},
              {"method", method},
              {"grid", activations},
              {"preprocess", preprocess.empty() ? Json() : Json::parse(preprocess)},
              {"data", data},
              {"samples", calibration.samples},
              {"input_shapes", calibration.input_shapes}};
  if (recovers) header.update({{"recovery", recovery}, {"steps", Json::array()}});
  if (time_budget) header["time_budget"] = *time_budget;
  if (!wide.empty()) header["wide"] = wide;
  for (const auto& [name, sqnr_db, kept] : calibration.steps)
    header["steps"].push_back({{"name", name}, {"sqnr_db", sqnr_db}, {"kept", kept}});
  std::string text = "{\n";
  for (auto entry = header.begin(); entry != header.end(); ++entry)
    text += fmt::format("  \"{}\": {},\n", entry.key(), to_text(*entry));
  std::vector<std::string> lines;
  for (const auto& [name, range] : calibration.recipe.ranges)
    lines.push_back(fmt::format("{}: [{}, {}]", to_text(Json(name)), range.low, range.high));
  return text + "  \"ranges\": " + in_lines(lines) +
         (recovers ? recovery_text(calibration.recipe) : "") + "\n}\n";
}

void CalibrationCache::check_fresh(const fs::path& path, const CalibrationCache& wanted) const {
  const auto refuse = [&](const std::string& reason) {
    fail_input("{}: the calibration cache is stale: {}; delete it and calibrate again with --calib",
               path.string(), reason);
  };
  const auto compare = [&](const std::string& stored, const std::string& current,
                           const std::string& reason) {
    if (!current.empty() && stored != current) refuse(reason);
  };
  compare(model, wanted.model, "it was made for another model file");
  compare(method, wanted.method,
          fmt::format("it was made with --calib-method {}", printable(method)));
  compare(activations, wanted.activations,
          fmt::format("it was made for {} activations", printable(activations)));
  if (!recovery.empty())
    compare(recovery, wanted.recovery, fmt::format("it was made for {}", printable(recovery)));
  if (time_budget && wanted.time_budget && time_budget != wanted.time_budget)
    refuse(fmt::format("it was made with --time-budget {}", *time_budget));
  compare(preprocess, wanted.preprocess, "it was made with other preprocessing");
  compare(data, wanted.data,
          "it was made from other data, or with another --seed or --calib-samples");
}

std::string fingerprint_of(const CalibrationData& data) {
  Fingerprint fingerprint;
  std::set<fs::path> stacks;
  for (size_t i = 0; i < std::min(data.most_samples, data.data.samples.size()); ++i) {
    const data::Sample& sample = data.data.samples[i];
    try {
      if (!sample.row || stacks.insert(sample.path).second) fingerprint.add(sample.bytes());
      if (sample.row) fingerprint.add(std::to_string(*sample.row));
      for (const fs::path& path : sample.more_paths) fingerprint.add(read_file(path));
    } catch (const Error&) {
      fingerprint.add("");  // calibration warns of the file
    }
  }
  return fingerprint.hex();
}

}  // namespace quantc::quantization
