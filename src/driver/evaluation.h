#pragma once

#include "driver/runner.h"
#include "quantc/eval.h"

namespace quantc::driver {

/// --max-drop and --min-sqnr.
struct Gates {
  std::optional<double> max_drop;
  std::optional<double> min_sqnr;

  bool any() const { return max_drop || min_sqnr; }
  void check_numbers() const;
};

/// Measures models on a data set, by its labels or against a baseline, and applies the gates.
class Evaluation {
 public:
  /// `baseline` may be null, and must outlive this. Its answers are kept for the next model while
  /// they are small.
  Evaluation(data::Dataset data, data::FeedFormat format, Runner* baseline, Gates gates,
             size_t limit = SIZE_MAX)
      : data_(std::move(data)),
        format_(std::move(format)),
        baseline_(baseline),
        gates_(gates),
        limit_(limit) {}

  EvalResult of(Runner& model);
  /// Refuses a model that leaves nothing to measure, or a gate nothing to judge by.
  void check_output(const Tensor& first_output) const;
  /// For measurements that hold activations: the inputs of up to `most` feeds, drawn evenly.
  std::vector<Tensors> some_feeds(size_t most) const;

 private:
  Tensors baseline_outputs(size_t position, const Tensors& inputs);

  data::Dataset data_;
  data::FeedFormat format_;
  Runner* baseline_;
  Gates gates_;
  size_t limit_;
  std::vector<Tensors> remembered_;
  size_t remembered_bytes_ = 0;
};

}  // namespace quantc::driver
