#pragma once

#include "execute/sliced_noise.h"
#include "ir/graph.h"

namespace quantc {

/// Makes a graph end ahead of a final Softmax or ArgMax. Scores show every change, where
/// probabilities show only those among the likeliest classes. `keep_outputs` lists the
/// old outputs after the new ones.
void end_at_scores(Graph& graph, bool keep_outputs = false);

/// Says how close a model's outputs come to the float model's on a few feeds. Each slice of each
/// output counts alike, whatever its size.
class Judge {
 public:
  /// The float model's outputs for each feed, from a graph that ends at its scores.
  explicit Judge(std::vector<Tensors> expected);

  /// In dB. It averages the feeds' errors, not their squares, as changed answers go with that.
  double score(const std::vector<Tensors>& results) const;
  /// What a unit of squared error costs at each element of an output, as the first feed shapes it.
  std::vector<float> weights(size_t output) const;

 private:
  struct Part {
    size_t output;
    std::optional<Slice> slice;
    double signal;  ///< Of a mean feed.
  };

  std::vector<Tensors> expected_;
  std::vector<Part> parts_;
};

}  // namespace quantc
