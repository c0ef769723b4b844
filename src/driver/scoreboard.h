#pragma once

#include "execute/sliced_noise.h"
#include "tasks/meter.h"

namespace quantc::driver {

/// Gathers the error of a model's outputs against a baseline's, feed by feed, whatever its task.
class Scoreboard {
 public:
  explicit Scoreboard(Signature outputs) : outputs_(std::move(outputs)), noise_(outputs_.size()) {}

  void add(const data::Feed& feed, Tensors outputs, Tensors baseline);
  /// An output is sliced into its `parts`, if it has any.
  void write(const std::vector<std::vector<execute::Slice>>& parts, EvalResult& result) const;
  /// What is wrong with each output that has NaN, or an infinity that the baseline lacks.
  const std::map<size_t, std::string>& unsound_outputs() const { return unsound_; }
  /// Whether there were any values to compare.
  bool has_values() const { return has_values_; }

 private:
  Signature outputs_;
  std::vector<execute::SlicedNoise> noise_;
  std::map<size_t, std::string> unsound_;
  bool has_values_ = false;
};

}  // namespace quantc::driver
