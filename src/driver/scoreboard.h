#pragma once

#include "data/feeder.h"
#include "execute/sliced_noise.h"
#include "quantc/eval.h"

namespace quantc::driver {

/// Gathers eval's figures, feed by feed.
class Scoreboard {
 public:
  /// `baseline` is empty if there is none.
  void add(const data::Feed& feed, const Tensors& outputs, const Tensors& baseline);
  EvalResult result(const std::vector<std::string>& output_names) const;
  size_t samples() const { return samples_; }
  /// Whether the baseline does better on the labels than answers drawn at random would.
  bool baseline_beats_guessing() const;
  /// What is wrong with each output that has NaN, or an infinity that the baseline lacks.
  const std::map<size_t, std::string>& unsound_outputs() const { return unsound_; }
  /// The figures so far, for a log.
  std::string running_text() const;

 private:
  struct Accuracy {
    size_t top1 = 0;
    size_t top5 = 0;

    void add(const std::vector<size_t>& best, size_t label);
  };

  void add_class_scores(const data::Feed& feed, size_t rows, const Tensor& output,
                        const Tensor* baseline);

  size_t samples_ = 0;
  size_t labelled_rows_ = 0;
  size_t compared_rows_ = 0;
  size_t agreeing_rows_ = 0;
  size_t one_above_label_ = 0;
  size_t one_below_label_ = 0;
  std::vector<size_t> label_counts_;  ///< For each class, as is the next.
  std::vector<size_t> baseline_answer_counts_;
  std::map<size_t, std::string> unsound_;
  Accuracy own_;
  Accuracy baseline_;
  std::vector<execute::SlicedNoise> noise_;  ///< One per output.
  std::vector<ChangedAnswer> changed_;
};

}  // namespace quantc::driver
