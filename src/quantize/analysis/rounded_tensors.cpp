#include "quantize/analysis/rounded_tensors.h"

#include <set>

#include "execute/float_runner.h"
#include "qdq/operands.h"
#include "quantize/calibrate/statistics.h"

namespace quantc::quantization {
namespace {

std::vector<RoundedTensor> find_rounded_tensors(const Graph& rescaled, const Graph& quantized) {
  std::set<std::string> known;
  for (const Value& value : rescaled.values()) known.insert(value.name());
  std::vector<RoundedTensor> tensors;
  for (const Node& node : quantized.nodes()) {
    const auto qparams = node.op == "QuantizeLinear" ? qdq::per_tensor_qparams(node) : std::nullopt;
    if (!qparams) continue;
    const Value* value = node.input(0);
    if (!known.contains(value->name()) && produced_by(value, "Clip") != nullptr)
      value = value->producer()->input(0);
    const IntegerRange integers = quantized_range(qparams->dtype);
    const auto real = [&](int q) {
      return static_cast<float>(q - qparams->zero_point) * qparams->scale;
    };
    tensors.push_back({value->name(),
                       {real(integers.low), real(integers.high)},
                       {},
                       std::vector<int64_t>(RoundedTensor::kBins),
                       integers.high - integers.low});
  }
  return tensors;
}

void count_values(RoundedTensor& tensor, std::span<const float> values) {
  const auto [low, high] = tensor.shown;
  const float half_step =
      (tensor.covered.high - tensor.covered.low) / static_cast<float>(2 * tensor.steps);
  for (const float value : values) {
    if (!(value >= low && value <= high)) continue;  // not finite, or a mask
    ++tensor.values;
    if (value == 0) continue;
    const bool clipped =
        value < tensor.covered.low - half_step || value > tensor.covered.high + half_step;
    tensor.clipped += clipped ? 1 : 0;
    const double share = (double{value} - low) / (double{high} - low);
    ++tensor.counts[std::min(RoundedTensor::kBins - 1,
                             static_cast<size_t>(share * RoundedTensor::kBins))];
  }
}

}  // namespace

std::vector<RoundedTensor> describe_rounded_tensors(const Graph& rescaled, const Graph& quantized,
                                                    std::span<const Tensors> feeds) {
  std::vector<RoundedTensor> tensors = find_rounded_tensors(rescaled, quantized);
  std::vector<TensorStatistics> statistics(tensors.size());
  bool counting = false;
  execute::FloatRunner runner(rescaled);
  for (size_t i = 0; i < tensors.size(); ++i) {
    runner.watch(tensors[i].name, [&, i](const Shape&, std::span<const float> values) {
      if (counting) {
        count_values(tensors[i], values);
      } else {
        statistics[i].add_extremes(values);
      }
    });
  }
  for (const Tensors& feed : feeds) runner.run(feed);
  for (size_t i = 0; i < tensors.size(); ++i) {
    statistics[i].settle();
    tensors[i].shown = statistics[i].extremes.joined(tensors[i].covered);
  }
  counting = true;
  for (const Tensors& feed : feeds) runner.run(feed);
  return tensors;
}

}  // namespace quantc::quantization
