#include <Eigen/Cholesky>
#include <numeric>

#include "execute/fast_matmul.h"
#include "quantize/recovery/steps.h"
#include "quantize/write/filters.h"
#include "support/threads.h"

namespace quantc::quantization {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Eigen::Index;

constexpr Index kRoundingPanel = 64;

/// A block's moments as L x L', with its columns from the quietest to the loudest. A filter's error
/// on the data is then the length of (its weights' errors) x L.
struct Factored {
  std::vector<size_t> order;
  Matrix lower;
  double unit;  ///< The mean square of the data.
};

/// `channel_scales` are those of the block's columns.
std::optional<Factored> factor_moments(const PatchMoments::Block& block,
                                       const std::vector<float>& channel_scales, size_t patches) {
  const auto moment = [&](size_t a, size_t b) {
    return block.sums[std::max(a, b) * block.size + std::min(a, b)] * channel_scales[a] *
           channel_scales[b];
  };
  double mean = 0;
  for (size_t i = 0; i < block.size; ++i) mean += moment(i, i) / static_cast<double>(block.size);
  if (!std::isnormal(static_cast<float>(mean))) return std::nullopt;
  std::vector<size_t> order(block.size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return moment(i, i); });

  // Without damping, errors would pile up on what these patches happen to leave quiet.
  const auto damping = static_cast<float>(0.01 + 0.4 * static_cast<double>(block.size) /
                                                     static_cast<double>(patches));
  const auto size = static_cast<Index>(block.size);
  Matrix lower = Matrix::Zero(size, size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j)
      lower(i, j) = static_cast<float>(moment(order[i], order[j]) / mean);
    lower(i, i) += damping;
  }
  if (Eigen::LLT<Eigen::Ref<Matrix>>(lower).info() != Eigen::Success) return std::nullopt;
  return Factored{std::move(order), std::move(lower), mean / static_cast<double>(patches)};
}

/// Rounds a block's columns from the loudest down, for the filters from `first_filter` on.
void round_block(const Filters& filters, size_t first_filter, size_t first_column,
                 const Factored& moments, std::span<WeightBudget> budgets, FittedLayer& fitted) {
  const Index size = moments.lower.rows();
  const Index count = std::ssize(budgets);
  // In steps. Row k holds the errors carried into column k until it is rounded, and then its own.
  Matrix errors = Matrix::Zero(size, count);
  for (Index end = size; end > 0; end -= kRoundingPanel) {
    const Index begin = std::max<Index>(0, end - kRoundingPanel);
    if (end < size)
      execute::add_product(end - begin, count, size - end, 1,
                           {&moments.lower(end, begin), size, true}, {&errors(end, 0), count},
                           &errors(begin, 0), count);
    for (Index k = end - 1; k >= begin; --k) {
      const size_t column = first_column + moments.order[k];
      for (Index i = 0; i < count; ++i) {
        const size_t filter = first_filter + i;
        const float scale = filters.scale(filter);
        const float steps = std::isnormal(scale) ? filters.at(filter, column) / scale : 0;
        const float wanted = steps + errors(k, i) / moments.lower(k, k);
        const int q = budgets[i].take(column, wanted);
        const float left = (wanted - static_cast<float>(q)) * moments.lower(k, k) * scale;
        fitted.errors[filter] += left * left * static_cast<float>(moments.unit);
        errors(k, i) = steps - static_cast<float>(q);
        fitted.nudges[filter * filters.depth() + column] =
            static_cast<int8_t>(std::clamp(q - nearest_weight(steps), -127, 127));
      }
      for (Index j = begin; j < k; ++j) errors.row(j) += moments.lower(k, j) * errors.row(k);
    }
  }
}

FittedLayer round_layer(const Node& layer, const Filters& filters, const PatchMoments& moments,
                        const Rescaled& rescaled) {
  const std::string& data = rescaled.original_name(layer.input(0)->name());
  FittedLayer fitted{
      filters.fingerprint(), std::vector<int8_t>(filters.count() * filters.depth()), {}};
  fitted.errors.resize(filters.count());
  std::vector<WeightBudget> budgets(filters.count(), WeightBudget(filters));
  const size_t group_filters = filters.count() / moments.groups();
  for (const PatchMoments::Block& block : moments.blocks()) {
    std::vector<float> channel_scales(block.size);
    const size_t first = block.group * filters.depth() + block.first_column;
    for (size_t i = 0; i < block.size; ++i)
      channel_scales[i] = rescaled.channel_scale(data, (first + i) / filters.taps());
    const size_t first_filter = block.group * group_filters;
    if (const auto factored = factor_moments(block, channel_scales, moments.patches()))
      round_block(filters, first_filter, block.first_column, *factored,
                  std::span(budgets).subspan(first_filter, group_filters), fitted);
  }
  return fitted;
}

}  // namespace

FittedLayers round_with_compensation(const Prepared& model, const Survey& survey,
                                     const Scheme& scheme, const FittedLayers& earlier) {
  std::vector<const Node*> layers;
  for (const AnnotatedLayer& layer : model.annotation.layers) {
    if (survey.moments.contains(layer.node->output()->name())) layers.push_back(layer.node);
  }
  std::vector<FittedLayer> results(layers.size());
  parallel_for(layers.size(), [&](size_t job) {
    const size_t i = layers.size() - 1 - job;  // the large ones come late, and should start first
    const std::string& name = layers[i]->output()->name();
    const Filters filters = Filters::of(*layers[i], scheme, earlier);
    const bool is_done =
        earlier.contains(name) && earlier.at(name).fingerprint == filters.fingerprint();
    results[i] = is_done
                     ? earlier.at(name)
                     : round_layer(*layers[i], filters, *survey.moments.at(name), model.rescaled);
    if (earlier.contains(name)) results[i].int16_run = earlier.at(name).int16_run;
  });
  FittedLayers fitted;
  for (size_t i = 0; i < layers.size(); ++i)
    fitted[layers[i]->output()->name()] = std::move(results[i]);
  return fitted;
}

}  // namespace quantc::quantization
