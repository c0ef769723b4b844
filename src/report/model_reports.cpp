#include <fmt/core.h>

#include <span>

#include "quantc/inspect.h"
#include "quantc/quantize.h"
#include "report/format.h"
#include "support/text.h"

// The results of the commands that make or describe a model.

namespace quantc {
namespace {

constexpr size_t kFloatNodesInSummary = 8;

void add_library(report::Table& table, const CompileResult& result) {
  if (!result.library.empty()) {
    table.add({"library", fmt::format("{} ({}, {})", result.library.string(),
                                      report::size_text(result.library_bytes), result.target)});
    if (!result.import_library.empty())
      table.add({"import library", result.import_library.string()});
    table.add({"header", result.header.string()});
  }
  for (const auto& [name, usual, least, most] : result.open_axes)
    table.add({"open axis",
               fmt::format("{}: usually {}, from {} to {}", printable(name), usual, least, most)});
  if (!result.glibc.empty()) {
    const std::string cxx = result.glibcxx.empty() ? "" : " and GLIBCXX_" + result.glibcxx;
    table.add({"needs", fmt::format("glibc {}{}, or newer", result.glibc, cxx)});
  }
  if (!result.runner.empty())
    table.add({"runner", fmt::format("{} ({})", result.runner.string(), result.target)});
}

Json library_json(const CompileResult& result) {
  Json json{
      {"library", result.library.string()},       {"header", result.header.string()},
      {"library_bytes", result.library_bytes},    {"target", result.target},
      {"inputs", report::json_of(result.inputs)}, {"outputs", report::json_of(result.outputs)}};
  Json& axes = json["open_axes"] = Json::array();
  for (const auto& [name, usual, least, most] : result.open_axes)
    axes.push_back({{"name", name}, {"usual", usual}, {"least", least}, {"most", most}});
  if (!result.runner.empty()) json["runner"] = result.runner.string();
  if (!result.import_library.empty()) json["import_library"] = result.import_library.string();
  if (result.glibc.empty()) return json;
  json["glibc"] = result.glibc;
  json["glibcxx"] = result.glibcxx.empty() ? Json() : Json(result.glibcxx);
  return json;
}

std::string recovery_text(const std::vector<RecoveryStep>& steps) {
  std::vector<std::string> kept;
  double best = steps[0].sqnr_db;
  for (const RecoveryStep& step : std::span(steps).subspan(1)) {
    if (!step.kept) continue;
    kept.push_back(step.name);
    best = step.sqnr_db;
  }
  return kept.empty()
             ? "no step helped"
             : fmt::format("{} ({:.1f} to {:.1f} dB)", join(kept, ", "), steps[0].sqnr_db, best);
}

std::string score_text(const QuantizeResult& result) {
  if (!result.sample_sqnr_db) return "none: no data was read, so the model is unchecked";
  return fmt::format(
      "{:.1f} dB on {}", *result.sample_sqnr_db,
      result.is_scored_on_fitted_samples ? "samples that it was fitted to" : "held-back samples");
}

}  // namespace

std::string to_text(const CompileResult& result) {
  report::Table table;
  add_library(table, result);
  report::add_tensors(table, "input", result.inputs);
  report::add_tensors(table, "output", result.outputs);
  report::add_coverage(table, result.coverage, kFloatNodesInSummary);
  table.add({"time", fmt::format("{:.1f} s", result.seconds)});
  return table.text();
}

std::string to_json(const CompileResult& result) {
  Json json = library_json(result);
  json.update(report::json_of(result.coverage));
  json["seconds"] = result.seconds;
  return to_text(json, 2);
}

std::string to_text(const QuantizeResult& result) {
  report::Table table;
  table.add({"model", result.passed() ? fmt::format("{} ({}, from {})", result.output.string(),
                                                    report::size_text(result.output_bytes),
                                                    report::size_text(result.model_bytes))
                                      : "not written, as the gate failed"});
  if (!result.report.empty()) table.add({"report", result.report.string()});
  if (result.library) add_library(table, *result.library);
  const std::string samples =
      result.calib_samples > 0 ? ", " + counted(result.calib_samples, "sample") : "";
  table.add({"calibration",
             result.calib_method + samples + (result.from_cache ? ", from the cache" : "")});
  if (!result.recovery.empty()) table.add({"recovery", recovery_text(result.recovery)});
  if (const Json task = report::parsed_or_null(result.task); task.contains("head"))
    table.add({"task", fmt::format("detect, with the head {}{}", task["head"].get<std::string>(),
                                   task["boxes"] == true ? " and --boxes" : "")});
  table.add({"score", score_text(result)});
  report::add_coverage(table, result.coverage, kFloatNodesInSummary);
  if (result.evaluation) report::add_evaluation(table, *result.evaluation);
  if (!result.evaluation && !result.passed()) table.add({"FAILED", result.failed_floor});
  table.add({"time", fmt::format("{:.1f} s", result.seconds)});
  return table.text();
}

std::string to_json(const QuantizeResult& result) {
  Json json{{"output", result.output.string()},
            {"model_bytes", result.model_bytes},
            {"output_bytes", result.output_bytes},
            {"calib_method", result.calib_method},
            {"calib_samples", result.calib_samples},
            {"from_cache", result.from_cache},
            {"task", result.task.empty() ? Json("none") : Json::parse(result.task)["task"]},
            {"preprocess", report::parsed_or_null(result.preprocess)}};
  json.update(report::json_of(result.coverage));
  json["recovery"] = Json::array();
  for (const auto& [name, sqnr_db, kept] : result.recovery)
    json["recovery"].push_back({{"name", name}, {"sqnr_db", sqnr_db}, {"kept", kept}});
  if (result.evaluation) json.update(report::json_of(*result.evaluation));
  if (result.sample_sqnr_db) json["sample_sqnr_db"] = *result.sample_sqnr_db;
  if (!result.evaluation && !result.passed())
    json.update({{"passed", false}, {"failed_gates", Json::array({result.failed_floor})}});
  if (!result.passed()) json["output"] = nullptr;
  if (!result.report.empty()) json["report"] = result.report.string();
  if (result.library) json.update(library_json(*result.library));
  json["seconds"] = result.seconds;
  return to_text(json, 2);
}

std::string to_text(const InspectResult& result) {
  if (result.ir) return *result.ir;
  report::Table table;
  report::add_tensors(table, "input", result.inputs);
  report::add_tensors(table, "output", result.outputs);
  std::vector<std::string> operators;
  for (const auto& [op, count] : result.operators)
    operators.push_back(fmt::format("{} {}", count, op));
  table.add({"nodes", join(operators, ", ")});
  table.add({"weights", report::size_text(result.weight_bytes)});
  table.add({"preprocess", result.preprocess.empty() ? "none stored" : result.preprocess});
  report::add_tensors(table, "counted at", result.counted_inputs);
  report::add_coverage(table, result.coverage, SIZE_MAX);
  if (result.launches) table.add({"launches", fmt::format("{} in a run", *result.launches)});
  return table.text();
}

std::string to_json(const InspectResult& result) {
  Json json{{"inputs", report::json_of(result.inputs)},
            {"outputs", report::json_of(result.outputs)},
            {"operators", result.operators},
            {"weight_bytes", result.weight_bytes},
            {"quantized", result.quantized},
            {"preprocess", report::parsed_or_null(result.preprocess)},
            {"counted_inputs", report::json_of(result.counted_inputs)}};
  json.update(report::json_of(result.coverage));
  if (result.launches) json["launches"] = *result.launches;
  if (result.ir) json["ir"] = *result.ir;
  return to_text(json, 2);
}

}  // namespace quantc
