#include "tasks/emphasis.h"

#include <cmath>
#include <numeric>

#include "ops/strides.h"
#include "tasks/boxes.h"
#include "tasks/heads.h"

namespace quantc::tasks {
namespace {

/// All the background together counts for about one box.
constexpr float kLeastWeight = 1e-4F;

float weight_of(float score) { return kLeastWeight + (score > 0 ? std::min(score, 1.0F) : 0); }

/// The largest at each position of the longest axis, of the first tensor that holds probabilities.
Tensor likeliest(const Tensors& scores) {
  constexpr int64_t kLeastCells = 100;
  for (const Tensor& tensor : scores) {
    const Shape& shape = tensor.shape();
    const auto longest = std::ranges::max_element(shape);
    if (shape.size() < 2 || longest == shape.begin() || *longest < kLeastCells) continue;
    const std::vector<float> values = tensor.as_vector<float>();
    if (!std::ranges::all_of(values, [](float value) { return value >= 0 && value <= 1; }))
      continue;
    const size_t run = extent_of(shape, longest - shape.begin() + 1, shape.size());
    const size_t row = values.size() / shape[0];
    std::vector<float> best(shape[0] * *longest);
    for (size_t i = 0; i < values.size(); ++i) {
      float& own = best[i / row * *longest + i / run % *longest];
      own = std::max(own, values[i]);
    }
    return Tensor::of({shape[0], *longest}, best);
  }
  return {};
}

}  // namespace

std::optional<size_t> Emphasis::axis_in(const Shape& shape) const {
  if (weights.count() == 0 || shape.empty() || shape[0] != weights.shape()[0]) return std::nullopt;
  const auto axis = std::find(shape.begin() + 1, shape.end(), weights.shape()[1]);
  return axis != shape.end() ? std::optional<size_t>(axis - shape.begin()) : std::nullopt;
}

void Emphasis::apply(const Shape& shape, std::vector<float>& values) const {
  const auto axis = axis_in(shape);
  if (!axis) return;
  const size_t run = extent_of(shape, *axis + 1, shape.size());
  const size_t lines = extent_of(shape, 1, *axis);
  const size_t cells = shape[*axis];
  float* value = values.data();
  for (size_t line = 0; line < shape[0] * lines; ++line) {
    for (const float score : weights.values<float>().subspan(line / lines * cells, cells)) {
      const float factor = std::sqrt(weight_of(score));
      for (size_t i = 0; i < run; ++i) *value++ *= factor;
    }
  }
}

double Emphasis::mean_for(const Shape& shape) const {
  if (!axis_in(shape)) return 1;
  const auto scores = weights.values<float>();
  return std::transform_reduce(scores.begin(), scores.end(), 0.0, std::plus(), weight_of) /
         static_cast<double>(scores.size());
}

std::vector<Emphasis> emphasis_for(const Graph& graph, std::span<const Tensors> feeds,
                                   std::span<const Tensors> scores) {
  std::vector<Emphasis> all(feeds.size());
  const auto stored = graph.metadata.find(kTaskKey);
  const Task task = stored != graph.metadata.end() ? Task::from_json(stored->second) : Task();
  if (task.kind != Kind::kDetect || task.head.empty()) return all;
  BoxDecoder decoder(task, names_of(signature_of(graph.outputs())));
  const bool are_outputs = head_of(task).has_cells && !Ports::of(graph).outputs[0].is_ranked &&
                           scores[0].size() == graph.outputs().size();
  for (size_t i = 0; i < all.size(); ++i)
    all[i].weights = are_outputs ? decoder.cell_scores(feeds[i], scores[i]) : likeliest(scores[i]);
  return all;
}

}  // namespace quantc::tasks
