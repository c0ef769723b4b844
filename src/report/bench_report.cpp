#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "quantc/bench.h"
#include "report/format.h"
#include "support/text.h"

namespace quantc {
namespace {

double share_of_peak(const LayerTime& layer, const Profile& profile) {
  return layer.gmacs_per_second() / profile.peak_gmacs_per_second;
}

double share_of_limit(const LayerTime& layer) {
  return layer.median_ms > 0 ? layer.limit_ms / layer.median_ms : 0;
}

void add_to(LayerTime& sum, const LayerTime& layer) {
  sum.macs += layer.macs;
  sum.median_ms += layer.median_ms;
  sum.limit_ms += layer.limit_ms;
}

/// The layers in order, and then their sums by kernel.
std::string profile_text(const Timing& timing, const Profile& profile) {
  LayerTime total;
  total.name = "total";
  std::map<std::string, LayerTime> by_family;
  for (const LayerTime& layer : profile.layers) {
    const std::string family = layer.kernel.substr(0, layer.kernel.find(' '));
    by_family[family].name = "all of";
    by_family[family].kernel = family;
    add_to(total, layer);
    add_to(by_family[family], layer);
  }
  report::Table table;
  table.add({"layer", "kernel", "ms", "of time", "of limit", "GMAC/s", "of peak"});
  const auto add = [&](const LayerTime& layer) {
    table.add(
        {printable(layer.name), printable(layer.kernel), fmt::format("{:.4f}", layer.median_ms),
         fmt::format("{:.1f}%", total.median_ms > 0 ? 100 * layer.median_ms / total.median_ms : 0),
         fmt::format("{:.0f}%", 100 * share_of_limit(layer))});
    if (layer.macs == 0) return;
    table.extend(fmt::format("{:.1f}", layer.gmacs_per_second()));
    table.extend(fmt::format("{:.0f}%", 100 * share_of_peak(layer, profile)));
  };
  std::ranges::for_each(profile.layers, add);
  for (const auto& [family, sum] : by_family) add(sum);
  add(total);
  return fmt::format("{} on {}, whose measured peak is {:.0f} GMAC/s\n{}\n", timing.path.string(),
                     printable(profile.target), profile.peak_gmacs_per_second, table.text());
}

Json profile_json(const Profile& profile) {
  Json layers = Json::array();
  LayerTime total;
  for (const LayerTime& layer : profile.layers) {
    add_to(total, layer);
    layers.push_back({{"name", layer.name},
                      {"kernel", layer.kernel},
                      {"shape", layer.shape},
                      {"tasks", layer.tasks},
                      {"macs", layer.macs},
                      {"median_ms", layer.median_ms},
                      {"gmacs_per_second", layer.gmacs_per_second()},
                      {"share_of_peak", share_of_peak(layer, profile)},
                      {"limit_ms", layer.limit_ms},
                      {"share_of_limit", share_of_limit(layer)}});
  }
  return {{"target", profile.target},
          {"peak_gmacs_per_second", profile.peak_gmacs_per_second},
          {"share_of_limit", share_of_limit(total)},
          {"layers", layers}};
}

}  // namespace

std::string to_text(const BenchResult& result) {
  report::Table table;
  table.add({"model", "engine", "median ms", "p90 ms", "min ms", "speed-up"});
  const auto milliseconds = [](double value) {
    return fmt::format("{:.{}f}", value, value < 1 ? 3 : 2);
  };
  std::string profiles;
  for (const Timing& timing : result.models) {
    if (timing.profile) profiles += profile_text(timing, *timing.profile);
    table.add({timing.path.string(), report::text_of(timing.engine), milliseconds(timing.median_ms),
               milliseconds(timing.p90_ms), milliseconds(timing.min_ms),
               fmt::format("{:.2f}x", timing.speedup)});
  }
  return profiles + table.text() +
         fmt::format("{} each, on {}\n", counted(result.runs, "run"),
                     counted(result.threads, "thread"));
}

std::string to_json(const BenchResult& result) {
  Json json{{"threads", result.threads}, {"runs", result.runs}, {"models", Json::array()}};
  for (const Timing& timing : result.models) {
    Json entry{{"path", timing.path.string()}};
    entry.update(report::json_of(timing.engine));
    entry.update({{"median_ms", timing.median_ms},
                  {"p90_ms", timing.p90_ms},
                  {"min_ms", timing.min_ms},
                  {"speedup", timing.speedup}});
    if (timing.profile) entry["profile"] = profile_json(*timing.profile);
    json["models"].push_back(entry);
  }
  return to_text(json, 2);
}

}  // namespace quantc
