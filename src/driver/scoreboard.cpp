#include "driver/scoreboard.h"

#include <cmath>

#include "tasks/unordered.h"

namespace quantc::driver {
namespace {

std::string numpy_text(const execute::Slice& slice) {
  std::string text = "[";
  for (size_t axis = 0; axis < slice.axis; ++axis) text += ":, ";
  return text + fmt::format("{}:{}]", slice.begin, slice.end);
}

const char* unsoundness(std::span<const float> baseline, std::span<const float> result) {
  for (size_t i = 0; i < result.size(); ++i) {
    if (std::isnan(result[i])) return "has NaN";
    if (std::isnan(baseline[i])) return "has NaN in the baseline";
    if (std::isinf(result[i]) && result[i] != baseline[i])
      return "has an infinity that the baseline lacks";
  }
  return nullptr;
}

}  // namespace

void Scoreboard::add(const data::Feed& feed, Tensors outputs, Tensors baseline) {
  const std::vector<Shape> shapes = shapes_of(outputs);
  if (baseline.size() == outputs.size()) tasks::pair_rows(outputs_, baseline, outputs);
  if (shapes_of(baseline) != shapes_of(outputs)) {
    fail_input(
        "the baseline's outputs have other shapes than the model's; give the float model that it "
        "was made from");
  }
  for (size_t i = 0; i < baseline.size(); ++i) {
    const std::vector<float> expected = baseline[i].as_vector<float>();
    const std::vector<float> got = outputs[i].as_vector<float>();
    const Shape& shape = outputs[i].shape();
    size_t own = expected.size();  // less what only fills the last batch
    if (own > 0 && !shape.empty() && shape == shapes[i])
      own = own / shape[0] * feed.own_rows(shape[0]);
    noise_[i].add(shape, std::span(expected).first(own), got);
    has_values_ = has_values_ || own > 0;
    if (const char* fault = unsoundness(expected, got))
      unsound_.try_emplace(i, fmt::format("{} for {}", fault, feed.samples[0].name()));
  }
}

void Scoreboard::write(const std::vector<std::vector<execute::Slice>>& parts,
                       EvalResult& result) const {
  for (size_t i = 0; i < noise_.size(); ++i) {
    const double whole =
        unsound_.contains(i) ? -execute::SignalToNoise::kLimitDb : noise_[i].whole().decibels();
    result.sqnr_db = std::min(result.sqnr_db.value_or(whole), whole);
    result.outputs.push_back({outputs_[i].name, "", whole});
    if (i >= parts.size() || parts[i].empty() || !noise_[i].covers(parts[i].back())) continue;
    for (const execute::Slice& slice : parts[i])
      result.outputs.push_back(
          {outputs_[i].name, numpy_text(slice), noise_[i].of(slice).decibels()});
  }
}

}  // namespace quantc::driver
