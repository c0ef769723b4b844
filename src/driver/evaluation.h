#pragma once

#include "driver/runner.h"
#include "driver/scoreboard.h"
#include "tasks/boxes.h"

namespace quantc::driver {

/// --max-drop and --min-sqnr.
struct Gates {
  std::optional<double> max_drop;
  std::optional<double> min_sqnr;

  bool any() const { return max_drop || min_sqnr; }
  void check_numbers() const;
};

struct EvaluationSettings {
  Gates gates;
  InputOptions input;  ///< For the task and the masks.
  std::filesystem::path labels = {};
  size_t limit = SIZE_MAX;  ///< Of samples.
};

/// Measures models on a data set, by its labels or against a baseline, and applies the gates.
class Evaluation {
 public:
  /// `baseline` may be null, and must outlive this. Its answers are kept for the next model while
  /// they are small.
  Evaluation(data::Dataset data, data::FeedFormat format, Runner* baseline,
             EvaluationSettings settings)
      : data_(std::move(data)),
        format_(std::move(format)),
        baseline_(baseline),
        settings_(std::move(settings)) {}

  EvalResult of(Runner& model);
  /// Refuses a model that leaves nothing to measure, or a gate nothing to judge by.
  void check(const Runner& model, const Tensor& first_output) { start(model, first_output); }
  /// Of the last model.
  const tasks::Task& task() const { return task_; }
  std::vector<tasks::Contrast> contrasts() const {
    return meter_ ? meter_->contrasts() : std::vector<tasks::Contrast>();
  }
  /// For measurements that hold activations: the inputs of up to `most` feeds, drawn evenly.
  std::vector<Tensors> some_feeds(size_t most) const;

 private:
  void start(const Runner& model, const Tensor& first_output);
  std::unique_ptr<tasks::Meter> detection_meter(tasks::Subject model);
  void judge(const Scoreboard& scores, const Signature& outputs, EvalResult& result) const;
  Tensors baseline_outputs(size_t position, const Tensors& inputs);

  data::Dataset data_;
  data::FeedFormat format_;
  Runner* baseline_;
  EvaluationSettings settings_;
  tasks::Task task_;
  std::unique_ptr<tasks::Meter> meter_;  ///< Null if the task has nothing to measure here.
  /// Gives the baseline's outputs the form of a model's that was made with --boxes.
  std::optional<tasks::BoxDecoder> baseline_boxes_;
  bool has_matched_classes_ = false;
  std::vector<Tensors> remembered_;
  size_t remembered_bytes_ = 0;
  std::vector<std::vector<execute::Slice>> slices_;
};

}  // namespace quantc::driver
