#include <fmt/core.h>

#include "quantc/run.h"
#include "report/format.h"
#include "support/text.h"

// The results of the commands that run a model.

namespace quantc {
namespace {

std::string text_of(const Comparison& c) {
  return fmt::format("largest difference {:.3g}, mean {:.3g}, {:.2f}% identical{}",
                     c.max_difference, c.mean_difference,
                     std::floor(c.identical_percent * 100) / 100,  // so that 100 means all
                     c.outside_tolerance > 0 ? fmt::format("; FAILED: {} outside the tolerance",
                                                           counted(c.outside_tolerance, "value"))
                                             : "");
}

std::string text_of(const RunAnswer& answer) {
  report::Table classes;
  for (const Prediction& p : answer.top) {
    classes.add(
        {"", fmt::format("{:5.1f}%", 100 * p.probability), fmt::format("class {}", p.index)});
    if (!p.label.empty()) classes.extend(p.label);
  }
  for (const Box& box : answer.boxes.value_or(std::vector<Box>())) {
    classes.add(
        {"", fmt::format("{:5.1f}%", 100 * box.score),
         box.label.empty() ? fmt::format("class {}", box.index) : box.label,
         fmt::format("from {:.0f}, {:.0f} to {:.0f}, {:.0f}", box.x0, box.y0, box.x1, box.y1)});
  }
  if (answer.boxes && answer.boxes->empty()) classes.add({"", "no boxes"});
  for (const Segment& segment : answer.segments) {
    classes.add({"", fmt::format("{:5.1f}% of the pixels", segment.share_percent),
                 fmt::format("class {}", segment.index)});
    if (!segment.label.empty()) classes.extend(segment.label);
  }
  const bool says_all = answer.boxes || (answer.outputs.size() == 1 &&
                                         (!answer.top.empty() || !answer.segments.empty()));
  report::Table outputs;
  if (!answer.picture.empty()) outputs.add({"", answer.picture.string()});
  for (const RunOutput& output : answer.outputs) {
    if (says_all && output.file.empty() && !output.comparison) continue;
    outputs.add({"", report::text_of(output.tensor),
                 fmt::format("from {:g} to {:g}", output.min, output.max)});
    if (!output.file.empty()) outputs.extend(output.file.string());
    if (output.comparison) outputs.extend(text_of(*output.comparison));
  }
  return (answer.image.empty() ? "" : printable(answer.image.string()) + '\n') + classes.text() +
         outputs.text();
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const RunAnswer& answer) {
  Json json{
      {"image", text_or_null(answer.image)}, {"top", Json::array()}, {"outputs", Json::array()}};
  for (const Prediction& p : answer.top) {
    json["top"].push_back({{"index", p.index},
                           {"label", text_or_null(p.label)},
                           {"score", p.score},
                           {"probability", p.probability}});
  }
  if (answer.boxes) json["boxes"] = Json::array();
  for (const Box& box : answer.boxes.value_or(std::vector<Box>())) {
    json["boxes"].push_back({{"x0", box.x0},
                             {"y0", box.y0},
                             {"x1", box.x1},
                             {"y1", box.y1},
                             {"score", box.score},
                             {"index", box.index},
                             {"label", text_or_null(box.label)}});
  }
  for (const auto& [index, label, share] : answer.segments)
    json["segments"].push_back(
        {{"index", index}, {"label", text_or_null(label)}, {"share_percent", share}});
  if (!answer.embedding.empty()) json["embedding"] = answer.embedding;
  if (!answer.picture.empty()) json["picture"] = answer.picture.string();
  for (const RunOutput& output : answer.outputs) {
    Json entry = report::json_of(output.tensor);
    entry.update({{"min", output.min}, {"max", output.max}, {"file", text_or_null(output.file)}});
    if (const auto& c = output.comparison) {
      entry.update({{"max_difference", c->max_difference},
                    {"mean_difference", c->mean_difference},
                    {"identical_percent", c->identical_percent},
                    {"outside_tolerance", c->outside_tolerance}});
    }
    json["outputs"].push_back(entry);
  }
  return json;
}

}  // namespace

std::string to_text(const RunResult& result) {
  std::string text;
  for (const RunAnswer& answer : result.answers) text += text_of(answer);
  return text;
}

std::string to_json(const RunResult& result) {
  Json json = report::json_of(result.engine);
  json["passed"] = result.passed;
  json["results"] = Json::array();
  for (const RunAnswer& answer : result.answers) json["results"].push_back(json_of(answer));
  return to_text(json, 2);
}

}  // namespace quantc
