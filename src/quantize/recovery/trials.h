#pragma once

#include "quantize/recovery/steps.h"
#include "support/progress.h"
#include "support/stopwatch.h"

namespace quantc::quantization {

/// A recipe, and what its ranges are made from.
struct Trial {
  Recipe recipe;
  std::optional<double> clipping_cost = {};
  Ranges exact_ranges = {};
  Score score = {};
};

/// Scores changes to the best recipe so far on the held-back samples, and lists the outcomes.
class Trials {
 public:
  /// For the progress bar, in scorings of the model.
  static constexpr size_t kAttemptWork = 2;

  Trials(const Graph& graph, const Survey& survey, const Scheme& scheme, size_t all_work);

  /// Keeps what `change` makes of the best trial, if that gains `least_gain` dB. It returns false
  /// if the step has nothing to work on.
  void attempt(Step step, const std::function<bool(Trial&)>& change, double least_gain = 0,
               size_t work = kAttemptWork);
  void begin(std::string_view name, size_t work) { progress_.begin(name, work); }
  /// A step that is tried twice is listed once, at its best.
  void record(std::string_view name, double score, bool kept);
  bool has_kept(Step step) const;

  Score score(const Recipe& recipe) const { return score_of(quantized(recipe), judge_, feeds_); }
  Prepared prepare(const Recipe& recipe) const { return {graph_, shapes_, recipe, scheme_}; }
  Graph quantized(const Recipe& recipe) const { return prepare(recipe).quantized(recipe, scheme_); }

  const std::vector<Shape>& shapes() const { return shapes_; }
  const JudgedFeeds& feeds() const { return feeds_; }
  const Judge& judge() const { return judge_; }

  Trial best;
  std::vector<RecoveryStep> steps;

 private:
  const Graph& graph_;
  const Scheme& scheme_;
  std::vector<Shape> shapes_;
  JudgedFeeds feeds_;
  Judge judge_;
  ProgressBar progress_;
  Stopwatch clock_;
};

}  // namespace quantc::quantization
