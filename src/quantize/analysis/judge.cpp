#include "quantize/analysis/judge.h"

#include <cmath>
#include <numeric>
#include <unordered_set>

#include "execute/float_runner.h"
#include "ops/operator.h"
#include "ops/trace.h"
#include "quantize/rescale/channels.h"

namespace quantc::quantization {
namespace {

/// Adding one number to all class scores changes no answer, so their mean is taken out.
std::vector<float> judged_values(const Tensor& output, const tasks::Emphasis& emphasis) {
  constexpr size_t kLeastClasses = 10;
  std::vector<float> values = output.as_vector<float>();
  const size_t classes = execute::class_count(output.type());
  for (size_t first = 0; classes >= kLeastClasses && first < values.size(); first += classes) {
    const auto row = std::span(values).subspan(first, classes);
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(classes);
    if (!std::isfinite(mean)) continue;
    for (float& value : row) value -= static_cast<float>(mean);
  }
  emphasis.apply(output.shape(), values);
  return values;
}

/// Goes back through what only presents a result.
Value* scores_behind(Value* result) {
  for (const Node* node = result->producer(); node != nullptr; node = node->input(0)->producer()) {
    const bool normalizes = node->op == "Softmax" || node->op == "LogSoftmax";
    if (node->op.starts_with("Less") && node->input(0)->constant() != nullptr)
      return node->input(1);
    const bool compares = node->op.starts_with("Less") && node->input(1)->constant() != nullptr;
    if (compares || (normalizes && node->output()->rank() == 2)) {
      result = node->input(0);
    } else if (!operator_of(*node).is_view && node->op != "Cast" &&
               !node->op.ends_with("uantizeLinear")) {
      break;
    }
  }
  return result;
}

/// What follows from the model's choices among its own scores, and the floats that go into that.
struct Decisions {
  std::unordered_set<const Node*> nodes;
  Values grounds;

  explicit Decisions(const Graph& graph) {
    std::unordered_set<const Node*> after_a_layer;
    const auto is_score = [&](const Value* value) {
      return value != nullptr && value->dtype() == DType::kF32 &&
             after_a_layer.contains(value->producer()) && !nodes.contains(value->producer());
    };
    for (const Node& node : graph.nodes()) {
      const Value* result = node.output();
      if (result->trace.from_shapes && !depend_on_data(dims_of(result)) &&
          !depend_on_data(result->trace.elements))
        continue;
      const auto reads = [&](const std::unordered_set<const Node*>& sources) {
        return std::ranges::any_of(node.inputs(), [&](const Value* input) {
          return input != nullptr && sources.contains(input->producer());
        });
      };
      if (operator_of(node).depth != nullptr || reads(after_a_layer)) after_a_layer.insert(&node);
      const bool ranks = (node.op == "ArgMax" || node.op == "ArgMin" || node.op == "TopK") &&
                         is_score(node.input(0));
      const bool selects = depend_on_data(dims_of(result)) &&
                           !depend_on_data(dims_of(node.input(0))) && reads(after_a_layer);
      if (!reads(nodes) && !ranks && !selects) continue;
      for (Value* input : node.inputs()) {
        if (node.op == "NonZero") input = scores_behind(input);
        if (is_score(input) && std::ranges::count(grounds, input) == 0) grounds.push_back(input);
      }
      nodes.insert(&node);
    }
  }
};

/// A detector's boxes and its scores, if the tensor has both. Any finer, and a class that hardly
/// occurs would count as much as all the others.
std::vector<execute::Slice> box_slices(const Tensor& table, size_t cell_axis) {
  constexpr size_t kBox = 4;
  const Shape& shape = table.shape();
  if (shape.size() != 3 || std::cmp_less_equal(shape[3 - cell_axis], kBox) ||
      shape[3 - cell_axis] > execute::SlicedNoise::kLongestAxis)
    return {};
  const ChannelAxis features{3 - cell_axis, static_cast<size_t>(shape[3 - cell_axis])};
  const std::vector<float> values = table.as_vector<float>();
  const std::vector<double> strays = channel_sums(
      features, shape, [&](size_t i) { return values[i] < 0 || values[i] > 1 ? 1.0 : 0.0; });
  if (strays[0] == 0 || std::accumulate(strays.begin() + kBox, strays.end(), 0.0) > 0) return {};
  return {{3 - cell_axis, 0, kBox}, {3 - cell_axis, kBox, features.count}};
}

/// Calls `body(first, best)` for each row of class scores: where it starts, and its best few.
template <class Body>
void for_each_ranking(const Tensor& scores, Body body) {
  constexpr size_t kRivals = 4;
  const size_t classes = scores.dtype() == DType::kF32 ? execute::class_count(scores.type()) : 0;
  for (size_t first = 0; classes > 1 && first < scores.count(); first += classes)
    body(first, execute::top_classes(scores.values<float>().subspan(first, classes), 1 + kRivals));
}

/// From the median change, as one clipped winner says nothing of close calls.
double lead_noise_of(const std::vector<Tensors>& expected, const std::vector<Tensors>& results) {
  constexpr double kMedianOfNormal = 0.6745;
  std::vector<float> changes;
  for (size_t feed = 0; feed < expected.size(); ++feed) {
    for_each_ranking(expected[feed][0], [&](size_t first, const std::vector<size_t>& best) {
      const auto change = [&](size_t i) {
        return results[feed][0].values<float>()[first + i] -
               expected[feed][0].values<float>()[first + i];
      };
      for (const size_t rival : std::span(best).subspan(1))
        changes.push_back(std::abs(change(best[0]) - change(rival)));
    });
  }
  std::erase_if(changes, [](float change) { return std::isnan(change); });
  std::ranges::sort(changes);
  return changes.empty() ? 0 : changes[changes.size() / 2] / kMedianOfNormal;
}

std::vector<Tensors> scores_on(Graph graph, const std::vector<Tensors>& feeds) {
  end_at_scores(graph);
  execute::FloatRunner runner(graph);
  std::vector<Tensors> results;
  results.reserve(feeds.size());
  for (const Tensors& feed : feeds) results.push_back(runner.run(feed));
  return results;
}

}  // namespace

size_t end_at_scores(Graph& graph, bool keep_outputs) {
  const Decisions decisions(graph);
  const std::vector<Port> outputs = graph.outputs();
  graph.clear_outputs();
  for (const Port& port : outputs) {
    if (!decisions.nodes.contains(port.value->producer()))
      graph.add_output(port.name, scores_behind(port.value));
  }
  for (Value* ground : decisions.grounds) graph.add_output(ground->name(), scores_behind(ground));
  const size_t count = graph.outputs().size();
  for (size_t i = 0; keep_outputs && i < outputs.size(); ++i)
    graph.add_output(outputs[i].name, outputs[i].value);
  graph.remove_unused();
  return count;
}

std::vector<float> leads_in(const Tensor& scores) {
  std::vector<float> leads;
  for_each_ranking(scores, [&](size_t first, const std::vector<size_t>& best) {
    const float lead =
        scores.values<float>()[first + best[0]] - scores.values<float>()[first + best[1]];
    if (std::isfinite(lead)) leads.push_back(lead);
  });
  return leads;
}

Judge judge_for(const Graph& exact, JudgedFeeds& judged) {
  if (judged.answers.empty()) judged.answers = scores_on(exact.clone(), judged.feeds);
  return {judged.answers, tasks::emphasis_for(exact, judged.feeds, judged.answers)};
}

Score score_of(Graph quantized, const Judge& judge, const JudgedFeeds& judged) {
  return judge.score(scores_on(std::move(quantized), judged.feeds));
}

Judge::Judge(std::vector<Tensors> expected, std::vector<tasks::Emphasis> emphasis)
    : expected_(std::move(expected)), emphasis_(std::move(emphasis)) {
  for (size_t output = 0; output < expected_.at(0).size(); ++output) {
    execute::SlicedNoise profile;
    bool has_sense = expected_[0][output].count() == 0;
    for (size_t feed = 0; feed < expected_.size(); ++feed) {
      const std::vector<float> values = judged_values(expected_[feed][output], emphasis_[feed]);
      profile.add(expected_[feed][output].shape(), values, values);
      has_sense =
          has_sense || !std::ranges::all_of(values, [](float value) { return std::isnan(value); });
    }
    if (!has_sense) senseless_output_ = output;
    const auto add = [&](std::optional<execute::Slice> slice, const execute::SignalToNoise& sums) {
      if (sums.signal() > 0)
        parts_.push_back({output, slice, sums.signal() / static_cast<double>(expected_.size())});
    };
    const auto cells = emphasis_[0].axis_in(expected_[0][output].shape());
    const std::vector<execute::Slice> slices =
        cells ? box_slices(expected_[0][output], *cells) : profile.slices();
    for (const execute::Slice& slice : slices) add(slice, profile.of(slice));
    if (slices.empty()) add(std::nullopt, profile.whole());
  }
}

Score Judge::score(const std::vector<Tensors>& results) const {
  if (senseless_output_)
    return {-execute::SignalToNoise::kLimitDb, -execute::SignalToNoise::kLimitDb,
            *senseless_output_};
  std::vector<execute::SignalToNoise> totals(parts_.size());
  double sum = 0;
  double squares = 0;
  for (size_t feed = 0; feed < expected_.size(); ++feed) {
    std::vector<execute::SlicedNoise> outputs(expected_[feed].size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor& expected = expected_[feed][i];
      outputs[i].add(expected.shape(), judged_values(expected, emphasis_[feed]),
                     judged_values(results[feed].at(i), emphasis_[feed]));
    }
    double error = 0;
    for (size_t i = 0; i < parts_.size(); ++i) {
      const auto& [output, slice, signal] = parts_[i];
      const execute::SignalToNoise sums =
          slice ? outputs[output].of(*slice) : outputs[output].whole();
      error += sums.noise() / signal / static_cast<double>(parts_.size());
      totals[i] += sums;
    }
    sum += std::sqrt(error);
    squares += error / static_cast<double>(expected_.size());
  }
  const double mean = sum / static_cast<double>(expected_.size());
  Score score{execute::SignalToNoise::decibels_of(1, mean * mean)};
  for (size_t i = 0; i < parts_.size(); ++i) {
    const DType dtype = expected_[0][parts_[i].output].dtype();
    if ((dtype == DType::kF32 || dtype == DType::kF16) && totals[i].decibels() < score.worst)
      score = {score.overall, totals[i].decibels(), parts_[i].output};
  }
  score.mean_square = squares;
  score.lead_noise = lead_noise_of(expected_, results);
  return score;
}

std::vector<double> Judge::weights(size_t output) const {
  const Tensor& tensor = expected_[0].at(output);
  std::vector<double> weights(tensor.count());
  double share = 0;
  for (size_t feed = 0; feed < expected_.size(); ++feed)
    share += emphasis_[feed].mean_for(expected_[feed][output].shape());
  share /= static_cast<double>(expected_.size());
  for (const Part& part : parts_) {
    if (part.output != output) continue;
    const ChannelAxis positions =
        part.slice
            ? ChannelAxis{part.slice->axis, static_cast<size_t>(tensor.shape()[part.slice->axis])}
            : ChannelAxis();
    for_each_channel_run(positions, tensor.shape(), [&](size_t at, size_t first, size_t length) {
      if (!part.slice || (at >= part.slice->begin && at < part.slice->end))
        std::fill_n(&weights[first], length, share / part.signal);
    });
  }
  return weights;
}

}  // namespace quantc::quantization
