#include "driver/scoreboard.h"

#include <cmath>

namespace quantc::driver {
namespace {

double percent(size_t part, size_t whole) {
  return 100.0 * static_cast<double>(part) / static_cast<double>(whole);
}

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

void Scoreboard::Accuracy::add(const std::vector<size_t>& best, size_t label) {
  top1 += best[0] == label ? 1 : 0;
  top5 += static_cast<size_t>(std::ranges::count(best, label));
}

void Scoreboard::add(const data::Feed& feed, const Tensors& outputs, const Tensors& baseline) {
  samples_ += feed.samples.size();
  if (!baseline.empty() && shapes_of(baseline) != shapes_of(outputs)) {
    fail_input(
        "the baseline's outputs have other shapes than the model's; give the float model that it "
        "was made from");
  }
  // The share of an output that belongs to real samples.
  const auto own_part = [&](const Tensor& output, size_t size) {
    const bool has_batch =
        feed.has_rows && !output.shape().empty() && output.shape()[0] == feed.inputs[0].shape()[0];
    return has_batch ? size / static_cast<size_t>(output.shape()[0]) * feed.samples.size() : size;
  };
  noise_.resize(baseline.size());
  for (size_t i = 0; i < baseline.size(); ++i) {
    const std::vector<float> expected = baseline[i].as_vector<float>();
    const std::vector<float> got = outputs[i].as_vector<float>();
    noise_[i].add(outputs[i].shape(),
                  std::span(expected).first(own_part(outputs[i], expected.size())), got);
    if (const char* fault = unsoundness(expected, got))
      unsound_.try_emplace(i, fmt::format("{} for {}", fault, feed.samples[0].name()));
  }
  if (execute::class_count(outputs[0].type()) == 0) return;
  add_class_scores(feed, own_part(outputs[0], static_cast<size_t>(outputs[0].shape()[0])),
                   outputs[0], baseline.empty() ? nullptr : baseline.data());
}

void Scoreboard::add_class_scores(const data::Feed& feed, size_t rows, const Tensor& output,
                                  const Tensor* baseline) {
  constexpr size_t kTop = 5;
  const size_t classes = execute::class_count(output.type());
  const std::vector<float> scores = output.as_vector<float>();
  const std::vector<float> baseline_scores =
      baseline != nullptr ? baseline->as_vector<float>() : scores;
  for (size_t row = 0; row < rows; ++row) {
    const auto best = execute::top_classes(std::span(scores).subspan(row * classes, classes), kTop);
    const auto baseline_best =
        execute::top_classes(std::span(baseline_scores).subspan(row * classes, classes), kTop);
    const data::Sample& sample = feed.samples[row * feed.samples.size() / rows];
    if (baseline != nullptr) {
      ++compared_rows_;
      agreeing_rows_ += best[0] == baseline_best[0] ? 1 : 0;
      if (best[0] != baseline_best[0] && changed_.size() < EvalResult::kMostChangedAnswers)
        changed_.push_back({sample.path, baseline_best[0], best[0], sample.label, sample.record});
    }
    if (!sample.label) continue;
    const auto label = static_cast<size_t>(*sample.label);
    if (label >= classes) {
      fail_input("{}: its label is {}, but the model's classes are 0 to {}{}", sample.name(), label,
                 classes - 1, label == classes ? "; if the labels count from 1, subtract 1" : "");
    }
    one_above_label_ += best[0] == label + 1 ? 1 : 0;
    one_below_label_ += best[0] + 1 == label ? 1 : 0;
    ++labelled_rows_;
    label_counts_.resize(std::max(classes, label_counts_.size()));
    baseline_answer_counts_.resize(label_counts_.size());
    ++label_counts_[label];
    ++baseline_answer_counts_[baseline_best[0]];
    own_.add(best, label);
    baseline_.add(baseline_best, label);
  }
}

bool Scoreboard::baseline_beats_guessing() const {
  if (labelled_rows_ == 0) return true;
  double chance = 0;
  // Where most labels are alike, always giving that answer scores well too.
  for (size_t c = 0; c < label_counts_.size() && label_counts_[c] < labelled_rows_; ++c)
    chance += percent(label_counts_[c], labelled_rows_) *
              percent(baseline_answer_counts_[c], labelled_rows_) / 1e4;
  return execute::beats_chance(baseline_.top1, labelled_rows_,
                               std::max(chance, 1 / static_cast<double>(label_counts_.size())));
}

std::string Scoreboard::running_text() const {
  std::string text;
  if (labelled_rows_ > 0) {
    text += fmt::format(", top-1 {:.2f}%, top-5 {:.2f}%", percent(own_.top1, labelled_rows_),
                        percent(own_.top5, labelled_rows_));
  }
  if (compared_rows_ > 0)
    text += fmt::format(", agreement {:.2f}%", percent(agreeing_rows_, compared_rows_));
  return text;
}

EvalResult Scoreboard::result(const std::vector<std::string>& output_names) const {
  EvalResult result;
  result.samples = samples_;
  if (labelled_rows_ > 0) {
    result.top1 = percent(own_.top1, labelled_rows_);
    result.top5 = percent(own_.top5, labelled_rows_);
  }
  if (labelled_rows_ > 0 && compared_rows_ > 0) {
    result.baseline_top1 = percent(baseline_.top1, labelled_rows_);
    result.baseline_top5 = percent(baseline_.top5, labelled_rows_);
  }
  if (compared_rows_ > 0) result.agreement = percent(agreeing_rows_, compared_rows_);
  for (size_t i = 0; i < noise_.size(); ++i) {
    const double whole =
        unsound_.contains(i) ? -execute::SignalToNoise::kLimitDb : noise_[i].whole().decibels();
    result.sqnr_db = std::min(result.sqnr_db.value_or(whole), whole);
    result.outputs.push_back({output_names.at(i), "", whole});
    for (const execute::Slice& slice : noise_[i].slices())
      result.outputs.push_back(
          {output_names[i], numpy_text(slice), noise_[i].of(slice).decibels()});
  }
  result.changed = changed_;
  constexpr size_t kLeastEvidence = 5;
  const size_t shifted = std::max(one_above_label_, one_below_label_);
  // A model that merely guesses also hits a neighbour now and then.
  if (shifted >= kLeastEvidence && shifted > 4 * own_.top1 && 3 * shifted > labelled_rows_)
    result.label_shift = shifted == one_above_label_ ? 1 : -1;
  return result;
}

}  // namespace quantc::driver
