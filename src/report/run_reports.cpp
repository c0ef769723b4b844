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
  report::Table outputs;
  for (const RunOutput& output : answer.outputs) {
    if (!answer.top.empty() && output.file.empty() && !output.comparison &&
        answer.outputs.size() == 1)
      continue;
    outputs.add({"", report::text_of(output.tensor),
                 fmt::format("from {:g} to {:g}", output.min, output.max)});
    if (!output.file.empty()) outputs.extend(output.file.string());
    if (output.comparison) outputs.extend(text_of(*output.comparison));
  }
  return (answer.image.empty() ? "" : printable(answer.image.string()) + '\n') + classes.text() +
         outputs.text();
}

Json json_of(const RunAnswer& answer) {
  Json json{{"image", answer.image.empty() ? Json() : Json(answer.image.string())},
            {"top", Json::array()},
            {"outputs", Json::array()}};
  for (const Prediction& p : answer.top) {
    json["top"].push_back({{"index", p.index},
                           {"label", p.label.empty() ? Json() : Json(p.label)},
                           {"score", p.score},
                           {"probability", p.probability}});
  }
  for (const RunOutput& output : answer.outputs) {
    Json entry = report::json_of(output.tensor);
    entry.update({{"min", output.min},
                  {"max", output.max},
                  {"file", output.file.empty() ? Json() : Json(output.file.string())}});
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
