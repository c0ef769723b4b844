#pragma once

#include <cmath>

#include "execute/sliced_noise.h"
#include "ir/graph.h"
#include "quantize/recipe.h"
#include "tasks/emphasis.h"

namespace quantc::quantization {

/// Makes a graph end ahead of its decisions: a final Softmax or threshold, and any ArgMax, TopK,
/// NonZero or NonMaxSuppression. Scores show every change, where a choice shows none or all.
/// Returns how many outputs that gives. `keep_outputs` lists the old outputs after them.
size_t end_at_scores(Graph& graph, bool keep_outputs = false);

/// In dB.
struct Score {
  /// It averages the feeds' errors, not their squares, as changed answers go with that.
  double overall = 0;
  double worst = execute::SignalToNoise::kLimitDb;  ///< Of any float output, or slice of one.
  size_t worst_output = 0;
  double mean_square = 0;  ///< Of the feeds' errors.
  /// For class scores: by how much the best one's lead over its rivals moves, as a root mean
  /// square.
  double lead_noise = 0;

  /// `overall`, as a share of the outputs' size.
  double error() const { return std::pow(10, -overall / 20); }
  double squared_error() const { return error() * error(); }
};

/// For each row of class scores, the best one's lead over the next. None for any other tensor.
std::vector<float> leads_in(const Tensor& scores);

/// Says how close a model's outputs come to the float model's on a few feeds. Each slice of each
/// output counts alike, whatever its size.
class Judge {
 public:
  /// The float model's outputs for each feed, from a graph that ends at its scores.
  Judge(std::vector<Tensors> expected, std::vector<tasks::Emphasis> emphasis);

  Score score(const std::vector<Tensors>& results) const;

  /// What a unit of squared error costs at each element of an output, as the first feed shapes it.
  std::vector<double> weights(size_t output) const;

 private:
  struct Part {
    size_t output;
    std::optional<execute::Slice> slice;
    double signal;  ///< Of a mean feed.
  };

  std::vector<Tensors> expected_;
  std::vector<tasks::Emphasis> emphasis_;
  std::vector<Part> parts_;
  std::optional<size_t> senseless_output_;  ///< It is all NaN, so nothing can be judged.
};

/// Works out the float model's answers, unless `judged` has them.
Judge judge_for(const Graph& exact, JudgedFeeds& judged);

Score score_of(Graph quantized, const Judge& judge, const JudgedFeeds& judged);

}  // namespace quantc::quantization
