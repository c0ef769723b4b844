#include "quantize/recovery/widening.h"

#include <cmath>
#include <numeric>

#include "execute/float_runner.h"
#include "kernels/generic/quantize.h"
#include "passes/bind_shapes.h"
#include "passes/constant_math.h"
#include "passes/fold_constant.h"
#include "quantize/analysis/prices.h"
#include "quantize/write/insert_qdq.h"
#include "support/log.h"

namespace quantc::quantization {
namespace {

/// The measuring takes about as long as so many cycles of the float engine, within these bounds.
constexpr double kMeasuringCycles = 4e10;
constexpr size_t kFewestTrials = 6;
constexpr size_t kMostTrials = 64;
constexpr size_t kFewestFeeds = 4;
constexpr size_t kMostFeeds = 12;
constexpr double kMuchOfTheError = 0.2;

struct Candidate {
  std::set<std::string> tensors;
  WideningOffer offer;
};

/// Each group's error by its own rounding of the feeds, and by what noise costs in each channel.
std::vector<Candidate> estimated_candidates(const Prepared& model,
                                            const std::vector<qdq::Quantization>& all_qparams,
                                            const Prices& prices, std::span<const Tensors> feeds,
                                            const Sensitivities& sensitivities) {
  const std::set<size_t> narrow = model.annotation.narrow_groups();
  const Channels channels(model.graph);
  std::map<size_t, Candidate> groups;
  execute::FloatRunner runner(model.graph);
  for (const Point& point : model.annotation.points) {
    if (point.is_wide || narrow.contains(point.group)) continue;
    const std::string& name = point.value->name();
    const std::string& original = model.rescaled.original_name(name);
    Candidate& group = groups[point.group];
    group.tensors.insert(name);
    group.offer.time += prices.of_widening(point);
    if (!point.observed) continue;
    const ChannelAxis axis = channels.of(name);
    std::vector<double> costs =
        sensitivities.contains(original) ? sensitivities.at(original) : std::vector<double>();
    costs.resize(axis.count);
    for (size_t c = 0; c < costs.size(); ++c)
      costs[c] /= std::pow(model.rescaled.channel_scale(original, c), 2);
    runner.watch(name, [&offer = group.offer, &seen = group.offer.seen[original], axis, costs,
                        qparams = all_qparams[point.group]](const Shape& shape,
                                                            std::span<const float> values) {
      const IntegerRange codes = quantized_range(qparams.dtype);
      const auto low = static_cast<float>(codes.low - qparams.zero_point);
      const auto high = static_cast<float>(codes.high - qparams.zero_point);
      const std::vector<double> noise = channel_sums(axis, shape, [&](size_t i) {
        if (!(values[i] > passes::kHighestSentinel && values[i] < INFINITY)) return 0.0;
        seen = seen.joined({values[i], values[i]});
        const float error = values[i] - static_cast<float>(kernels::round_to_even(
                                            std::clamp(values[i] / qparams.scale, low, high))) *
                                            qparams.scale;
        return double{error} * error;
      });
      offer.error += std::inner_product(noise.begin(), noise.end(), costs.begin(), 0.0) *
                     static_cast<double>(axis.count) / static_cast<double>(values.size() + 1);
    });
  }
  for (const Tensors& feed : feeds) runner.run(feed);
  std::vector<Candidate> candidates;
  candidates.reserve(groups.size());
  for (auto& entry : groups) candidates.push_back(std::move(entry.second));
  return candidates;
}

/// Rounds a run of neighbours at a time, and shares out their error by the estimates. Those are too
/// rough for a run that has much of the error, so it is halved and measured again.
void measure(Graph quantized, std::span<Candidate> candidates, size_t trials,
             std::span<const Tensors> feeds) {
  passes::write_out_sizes(quantized);
  passes::fold_constant(quantized, passes::Dequantize::kFold);
  const auto rounding_only = [&](const std::set<std::string>& tensors) {
    Graph graph = quantized.clone();
    keep_activations_float(graph, tensors);
    return graph;
  };
  JudgedFeeds judged{{feeds.begin(), feeds.end()}};
  const Judge judge = judge_for(rounding_only({}), judged);
  std::multimap<double, std::span<Candidate>, std::greater<>> shared_errors;
  const auto measure_run = [&](std::span<Candidate> run) {
    std::set<std::string> tensors;
    double estimate = 0;
    for (Candidate& one : run) {
      tensors.insert(one.tensors.begin(), one.tensors.end());
      estimate += one.offer.error = std::isnormal(one.offer.error) ? one.offer.error : 1e-100;
    }
    const double error = score_of(rounding_only(tensors), judge, judged).squared_error();
    for (Candidate& one : run) one.offer.error *= error / estimate;
    if (run.size() > 1 && error > 0) shared_errors.emplace(error, run);
    return error;
  };
  double total = 0;
  for (size_t trial = 0; trial < trials; ++trial) {
    const size_t first = trial * candidates.size() / trials;
    total +=
        measure_run(candidates.subspan(first, (trial + 1) * candidates.size() / trials - first));
  }
  for (size_t more = 0; more < trials / 2 && !shared_errors.empty(); more += 2) {
    const auto [error, run] = *shared_errors.begin();
    if (error < kMuchOfTheError * total) break;
    shared_errors.erase(shared_errors.begin());
    measure_run(run.first(run.size() / 2));
    measure_run(run.subspan(run.size() / 2));
  }
}

}  // namespace

std::vector<WideningOffer> widening_offers(const Graph& graph, const Recipe& recipe,
                                           const Scheme& scheme, std::span<const Tensors> feeds,
                                           const Sensitivities& sensitivities, double most_time) {
  const std::vector<Shape> shapes = median_shapes({feeds.begin(), feeds.end()});
  Prepared model(graph, shapes, recipe, scheme);
  const Prices prices(model, shapes, scheme);
  const auto runs = static_cast<size_t>(kMeasuringCycles / (prices.float_cycles() + 1));
  feeds = feeds.first(std::min(feeds.size(), std::clamp(runs / 32, kFewestFeeds, kMostFeeds)));
  std::vector<Candidate> candidates = estimated_candidates(
      model, choose_qparams(model.annotation, model.own_ranges(recipe), scheme), prices, feeds,
      sensitivities);
  std::erase_if(candidates, [&](const Candidate& one) {
    return one.offer.time > most_time || one.offer.seen.empty();
  });
  if (candidates.empty()) return {};
  const size_t trials =
      std::min(candidates.size(), std::clamp(runs / feeds.size(), kFewestTrials, kMostTrials));
  measure(std::move(model).quantized(recipe, scheme), candidates, trials, feeds);
  std::vector<WideningOffer> offers(candidates.size());
  std::ranges::transform(candidates, offers.begin(), &Candidate::offer);
  std::ranges::stable_sort(offers, std::greater(),
                           [](const WideningOffer& one) { return one.error / (one.time + 1e-9); });
  return offers;
}

std::vector<WideningOffer> all_widening_offers(const Graph& graph, const Recipe& recipe,
                                               const Scheme& scheme,
                                               std::span<const Tensors> feeds) {
  if (!scheme.may_widen()) return {};
  feeds = feeds.first(std::min(feeds.size(), kMostFeeds));
  JudgedFeeds judged{{feeds.begin(), feeds.end()}};
  return widening_offers(
      graph, recipe, scheme, feeds,
      estimate_sensitivities(graph, Channels(graph), judge_for(graph, judged), feeds), INFINITY);
}

ValueRange wide_range(ValueRange seen) {
  constexpr float kMost = std::numeric_limits<float>::max() / 4;
  return {2 * std::max(seen.low, -kMost), 2 * std::min(seen.high, kMost)};
}

void widen(const WideningOffer& offer, Recipe& recipe) {
  for (const auto& [name, seen] : offer.seen) {
    recipe.wide.insert(name);
    recipe.ranges[name] = wide_range(recipe.ranges[name].joined(seen));
  }
}

void widen(std::span<const WideningOffer> offers, Recipe& recipe) {
  for (const WideningOffer& offer : offers) widen(offer, recipe);
}

}  // namespace quantc::quantization
