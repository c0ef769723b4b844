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

const char* report::agreement_text(const EvalResult& result) {
  if (result.task == "detect") return "of the baseline's confident boxes are found again";
  return result.task == "segment" ? "of the pixels have the baseline's class"
                                  : "have the baseline's top-1";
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
  add_accuracy("mAP", result.map, result.baseline_map);
  add_accuracy("mAP50", result.map50, result.baseline_map50);
  add_accuracy("mIoU", result.miou, result.baseline_miou);
  if (result.holds_score)
    table.add(
        {"boxes", fmt::format("from a score of {}, which the model holds{}", result.score.value(),
                              result.sqnr_db ? "; the baseline's likewise" : "")});
  if (result.agreement)
    table.add({"agreement",
               fmt::format("{:.2f}% {}", *result.agreement, report::agreement_text(result))});
  if (result.cosine)
    table.add({"cosine",
               fmt::format("{:.5f}  (least {:.5f})", *result.cosine, result.cosine_min.value())});
  for (const OutputError& output : result.outputs)
    table.add({"SQNR", fmt::format("{:.1f} dB", output.sqnr_db) +
                           (result.outputs.size() > 1 ? "  " + output.name + output.slice : "")});
  for (const std::string& gate : result.failed_gates) table.add({"FAILED", gate});
}

Json report::json_of(const EvalResult& result) {
  Json json = json_of(result.engine);
  json.update({{"task", result.task}, {"samples", result.samples}, {"skipped", result.skipped}});
  for (const auto& [key, figure] : {std::pair{"top1", result.top1},
                                    {"top5", result.top5},
                                    {"baseline_top1", result.baseline_top1},
                                    {"baseline_top5", result.baseline_top5},
                                    {"map", result.map},
                                    {"map50", result.map50},
                                    {"baseline_map", result.baseline_map},
                                    {"baseline_map50", result.baseline_map50},
                                    {"score", result.score},
                                    {"miou", result.miou},
                                    {"baseline_miou", result.baseline_miou},
                                    {"cosine", result.cosine},
                                    {"cosine_min", result.cosine_min},
                                    {"agreement", result.agreement},
                                    {"sqnr_db", result.sqnr_db}}) {
    if (figure) json[key] = *figure;
  }
  if (result.label_shift != 0) json["label_shift"] = result.label_shift;
  for (const auto& [name, value, baseline] : result.classes) {
    Json& entry = json["classes"].emplace_back(Json{{"name", name}, {"value", value}});
    if (baseline) entry["baseline"] = *baseline;
  }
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
