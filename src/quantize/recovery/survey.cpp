#include "quantize/recovery/survey.h"

#include "execute/float_runner.h"
#include "ops/operator.h"
#include "quantize/calibrate/data_check.h"
#include "support/progress.h"
#include "support/threads.h"

namespace quantc::quantization {
namespace {

/// The rounded tensors that no layer comes before.
std::vector<const Value*> first_points(const Graph& graph, const Annotation& annotation) {
  std::unordered_set<const Node*> after_a_layer;
  for (const Node& node : graph.nodes()) {
    const auto follows = [&](const Value* input) {
      return input != nullptr && after_a_layer.contains(input->producer());
    };
    if (operator_of(node).depth != nullptr || std::ranges::any_of(node.inputs(), follows))
      after_a_layer.insert(&node);
  }
  std::vector<const Value*> points;
  for (const Point& point : annotation.points) {
    if (point.observed && !after_a_layer.contains(point.value->producer()))
      points.push_back(point.value);
  }
  return points;
}

template <class Collector>
void feed_to(execute::FloatRunner& runner, const std::string& tensor, Collector& collector) {
  runner.watch(tensor, [&collector](const Shape& shape, std::span<const float> values) {
    collector.add(shape, values);
  });
}

void watch_for_fitting(execute::FloatRunner& runner, const Graph& graph,
                       const Annotation& annotation, const Scheme& scheme, size_t feeds,
                       Survey& survey) {
  for (auto& [name, statistics] : survey.tensors) feed_to(runner, name, statistics);
  for (const Value* value : first_points(graph, annotation)) {
    const std::string& name = value->name();
    feed_to(runner, name,
            survey.pixels.try_emplace(name, survey.tensors.at(name).axis).first->second);
  }
  if (!scheme.allows(Step::kRounding)) return;
  std::vector<const Node*> layers;
  for (const AnnotatedLayer& layer : annotation.layers) layers.push_back(layer.node);
  const size_t block = PatchMoments::largest_block_for(layers);
  for (const Node* layer : layers) {
    auto moments = PatchMoments::of(*layer, block, feeds);
    if (!moments) continue;
    feed_to(runner, layer->input(0)->name(), *moments);
    survey.moments[layer->output()->name()] = std::move(moments);
  }
}

}  // namespace

Survey survey_data(const Graph& graph, const Annotation& annotation,
                   const std::vector<std::string>& tensors, const CalibrationData& data,
                   const Scheme& scheme) {
  Survey survey;
  const Channels channels(graph);
  for (const std::string& name : tensors) survey.tensors.try_emplace(name, channels.of(name));
  // Scores are extra outputs, since tensors beyond them may need ranges too.
  Graph watched = graph.clone();
  const size_t scores = end_at_scores(watched, /*keep_outputs=*/true);

  data::Feeder feeder(data.data, data.format, thread_count(), data.most_samples);
  ProgressBar progress("calibrating", feeder.expected_samples(), ProgressBar::kAlsoInLogs);
  DataCheck check(data);
  std::optional<data::Feed> feed = feeder.next();
  const size_t feeds = feeder.expected_samples() / feed.value().samples.size();
  const size_t most_held = JudgedFeeds::most_like(feed->inputs);
  const size_t to_hold = std::min(most_held, feeds / JudgedFeeds::kOneIn);
  std::vector<Tensors>& held_back = survey.judged.feeds;
  {
    execute::FloatRunner runner(watched);
    watch_for_fitting(runner, graph, annotation, scheme, feeds - to_hold, survey);
    const auto fit = [&](const Tensors& inputs) {
      const Tensors outputs = runner.run(inputs);
      if (scores == 1) std::ranges::copy(leads_in(outputs[0]), std::back_inserter(survey.leads));
      if (survey.kept.size() < most_held) survey.kept.push_back(inputs);
    };
    for (; feed; feed = feeder.next()) {
      check.add(*feed);
      survey.samples += feed->samples.size();
      progress.advance(feed->samples.size());
      if (held_back.size() < to_hold) {
        held_back.push_back(std::move(feed->inputs));
      } else {
        fit(feed->inputs);
      }
    }
    // Unreadable images may have left too few to fit to.
    for (; survey.kept.size() < held_back.size(); held_back.pop_back()) fit(held_back.back());
  }
  feeder.require_most_readable();
  survey.doubts = check.warn();
  for (const auto& [name, moments] : survey.moments) moments->finish();

  survey.tensors_of_all = survey.tensors;
  execute::FloatRunner runner(watched);
  for (auto& [name, statistics] : survey.tensors_of_all) feed_to(runner, name, statistics);
  for (const Tensors& inputs : held_back)
    survey.judged.answers.emplace_back(runner.run(inputs)).resize(scores);
  for (const Tensors& answer : survey.judged.answers) {
    if (scores == 1) std::ranges::copy(leads_in(answer[0]), std::back_inserter(survey.leads));
  }
  survey.judged.are_held_back = !held_back.empty();
  if (held_back.empty()) survey.judged.feeds = survey.kept;
  for (auto& [name, statistics] : survey.tensors) statistics.whole.settle();
  for (auto& [name, statistics] : survey.tensors_of_all) settle_and_warn(name, statistics.whole);
  return survey;
}

}  // namespace quantc::quantization
