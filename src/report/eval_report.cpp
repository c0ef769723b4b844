#include <fmt/core.h>

#include "quantize/annotate/keep_float.h"
#include "report/format.h"
#include "support/text.h"

// What eval measures, which `quantize --data` shows too.

namespace quantc {
namespace {

std::string layers_text(const std::vector<LayerError>& layers) {
  report::Table table;
  table.add({"share %", "own dB", "accumulated dB", "layer"});
  for (const LayerError& layer : layers)
    table.add({fmt::format("{:.1f}", layer.share_percent), fmt::format("{:.1f}", layer.own_db),
               fmt::format("{:.1f}", layer.accumulated_db),
               fmt::format("{} ({})", layer.name, layer.op)});
  return fmt::format("\n{}\nTo leave the costliest in float, quantize again with:\n{}\n",
                     table.text(), report::keep_float_line(layers));
}

}  // namespace

std::string report::keep_float_line(const std::vector<LayerError>& layers) {
  constexpr size_t kMostNamed = 5;
  constexpr double kEnoughPercent = 50;
  std::vector<std::string> flags;
  double share = 0;
  for (const LayerError& layer : layers) {
    if (share >= kEnoughPercent || flags.size() == kMostNamed) break;
    share += layer.share_percent;
    flags.push_back("--keep-float " +
                    shell_word(quantization::pattern_for_name(layer.name, layer.op)));
  }
  return join(flags, " ");
}

void report::add_evaluation(report::Table& table, const EvalResult& result) {
  table.add({"engine", report::text_of(result.engine)});
  table.add(
      {"samples", std::to_string(result.samples) +
                      (result.skipped > 0 ? fmt::format(" ({} skipped)", result.skipped) : "")});
  const auto add_accuracy = [&](const char* name, std::optional<double> own,
                                std::optional<double> baseline) {
    if (own)
      table.add({name, fmt::format("{:.2f}%", *own) +
                           (baseline ? fmt::format("  (baseline {:.2f}%, {:+.2f})", *baseline,
                                                   *own - *baseline)
                                     : "")});
  };
  add_accuracy("top-1", result.top1, result.baseline_top1);
  add_accuracy("top-5", result.top5, result.baseline_top5);
  if (result.agreement)
    table.add({"agreement", fmt::format("{:.2f}% have the baseline's top-1", *result.agreement)});
  for (const OutputError& output : result.outputs)
    table.add({"SQNR", fmt::format("{:.1f} dB", output.sqnr_db) +
                           (result.outputs.size() > 1 ? "  " + output.name + output.slice : "")});
  for (const std::string& gate : result.failed_gates) table.add({"FAILED", gate});
}

Json report::json_of(const EvalResult& result) {
  Json json = json_of(result.engine);
  json.update({{"samples", result.samples}, {"skipped", result.skipped}});
  for (const auto& [key, figure] : {std::pair{"top1", result.top1},
                                    {"top5", result.top5},
                                    {"baseline_top1", result.baseline_top1},
                                    {"baseline_top5", result.baseline_top5},
                                    {"agreement", result.agreement},
                                    {"sqnr_db", result.sqnr_db}}) {
    if (figure) json[key] = *figure;
  }
  if (result.label_shift != 0) json["label_shift"] = result.label_shift;
  for (const auto& [name, slice, sqnr_db] : result.outputs)
    json["outputs_sqnr"].push_back({{"name", name}, {"slice", slice}, {"sqnr_db", sqnr_db}});
  for (const LayerError& layer : result.layers)
    json["layers"].push_back({{"name", layer.name},
                              {"op", layer.op},
                              {"own_db", layer.own_db},
                              {"accumulated_db", layer.accumulated_db},
                              {"share_percent", layer.share_percent}});
  if (!result.layers.empty()) json["keep_float"] = report::keep_float_line(result.layers);
  json.update({{"passed", result.failed_gates.empty()}, {"failed_gates", result.failed_gates}});
  return json;
}

std::string to_text(const EvalResult& result) {
  report::Table table;
  report::add_evaluation(table, result);
  return table.text() + (result.layers.empty() ? "" : layers_text(result.layers));
}

std::string to_json(const EvalResult& result) {
  Json json = report::json_of(result);
  json["seconds"] = result.seconds;
  return to_text(json, 2);
}

}  // namespace quantc
