#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "kernels/common/quantile.h"
#include "kernels/runner/checks.h"

namespace QUANTC_KERNELS::runner {

struct Report {
  const Checks& checks;
  const char* target;
  int threads;
  std::vector<Difference> outputs = {};
  std::vector<double> milliseconds = {};  ///< Sorted.
  std::string profile = {};               ///< As model_profile gives it.

  bool passed() const {
    return std::ranges::all_of(outputs, [&](const Difference& one) { return one.passes(checks); });
  }
  double time_at(double share) const { return quantile(milliseconds, share); }
};

/// Drops `json` up to the end of the next member called `key`, and returns its value. A string
/// keeps its escapes, which also makes it safe for a terminal.
inline std::string take_member(std::string_view& json, const std::string& key) {
  const std::string label = '"' + key + "\":";
  json.remove_prefix(json.find(label) + label.size());
  const size_t start = json[0] == '"' ? 1 : 0;
  size_t end = start == 0 ? json.find_first_of(",}") : 1;
  while (start == 1 && json[end] != '"') end += json[end] == '\\' ? 2 : 1;
  std::string value(json.substr(start, end - start));
  json.remove_prefix(end + start);
  return value;
}

inline void print_profile(std::string_view json) {
  struct Row {
    std::string name;
    std::string kernel;
    double macs;
    double ns;
  };
  const double peak = std::stod(take_member(json, "peak_macs_per_us")) / 1e3;
  std::vector<Row> rows;
  Row total{"total", "", 0, 0};
  size_t width = total.name.size();
  while (json.find("\"name\":") != std::string_view::npos) {
    const Row& row = rows.emplace_back(Row{take_member(json, "name"), take_member(json, "kernel"),
                                           std::stod(take_member(json, "macs")),
                                           std::stod(take_member(json, "ns"))});
    total.macs += row.macs;
    total.ns += row.ns;
    width = std::max(width, row.name.size());
  }
  rows.push_back(total);
  std::printf("The measured peak is %.1f GMAC/s\n%-*s  %-26s %10s %8s %8s %8s\n", peak,
              static_cast<int>(width), "layer", "kernel", "ms", "of time", "GMAC/s", "of peak");
  for (const Row& row : rows) {
    std::printf("%-*s  %-26s %10.4f %7.1f%%", static_cast<int>(width), row.name.c_str(),
                row.kernel.c_str(), row.ns / 1e6, 100 * row.ns / std::max(total.ns, 1.0));
    const double rate = row.macs / std::max(row.ns, 1.0);
    if (row.macs > 0) std::printf(" %8.1f %7.0f%%", rate, 100 * rate / peak);
    std::printf("\n");
  }
  std::printf("\n");
}

inline void print_text(const Report& report) {
  const Checks& checks = report.checks;
  if (!report.profile.empty()) print_profile(report.profile);
  std::printf("target   %s\nthreads  %d\ncheck    %s on %zu input%s, ", report.target,
              report.threads, report.passed() ? "passed" : "FAILED", checks.shapes.size(),
              checks.shapes.size() == 1 ? "" : "s");
  if (checks.exact) {
    std::printf("bit for bit\n");
  } else {
    std::printf("with a tolerance of %g%% for the float layers\n", 100 * checks.tolerance);
  }
  for (const Difference& output : report.outputs) {
    if (output.different() == 0) continue;
    std::printf("output   %s: %zu of %zu values differ; the error is %.3g%%\n", output.port().name,
                output.different(), output.values(), 100 * output.error());
  }
  if (report.milliseconds.empty()) return;
  std::printf("time     median %.3f ms, p90 %.3f ms, min %.3f ms, of %zu runs\n",
              report.time_at(0.5), report.time_at(0.9), report.time_at(0),
              report.milliseconds.size());
}

inline void print_json(const Report& report) {
  const auto truth = [](bool value) { return value ? "true" : "false"; };
  std::printf(R"({"target":"%s","threads":%d,"passed":%s,"exact":%s,"tolerance":%g,"samples":%zu,)",
              report.target, report.threads, truth(report.passed()), truth(report.checks.exact),
              report.checks.tolerance, report.checks.shapes.size());
  std::printf(R"("outputs":[)");
  for (const Difference& output : report.outputs) {
    std::printf(R"(%s{"name":%s,"values":%zu,"different":%zu,"error":%g})",
                &output == report.outputs.data() ? "" : ",", output.port().name, output.values(),
                output.different(), output.error());
  }
  std::printf(R"(],"runs":%zu)", report.milliseconds.size());
  if (!report.milliseconds.empty()) {
    std::printf(R"(,"median_ms":%g,"p90_ms":%g,"min_ms":%g)", report.time_at(0.5),
                report.time_at(0.9), report.time_at(0));
  }
  if (!report.profile.empty()) std::printf(R"(,"profile":%s)", report.profile.c_str());
  std::printf("}\n");
}

}  // namespace QUANTC_KERNELS::runner
