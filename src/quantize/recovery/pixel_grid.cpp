#include "quantize/recovery/pixel_grid.h"

#include <cmath>

#include "qdq/patterns.h"
#include "quantize/rescale/rescale.h"

namespace quantc::quantization {
namespace {

constexpr size_t kPixelValues = 256;
constexpr size_t kMostPixelChannels = 64;
/// In steps. Half-precision inputs are this far from their levels.
constexpr double kLevelTolerance = 0.1;

/// value = (pixel - zero) * step
struct Lattice {
  double step;
  double zero;
};

std::optional<Lattice> lattice_of(const std::vector<float>& levels) {
  if (levels.size() < kPixelValues / 2) return std::nullopt;
  std::vector<double> gaps;
  for (size_t i = 1; i < levels.size(); ++i) gaps.push_back(double{levels[i]} - levels[i - 1]);
  std::ranges::sort(gaps);
  const double width = double{levels.back()} - levels.front();
  const double span = std::rint(width / gaps[gaps.size() / 4]);
  const double step = width / span;
  const auto is_on_lattice = [&](double level) {
    return std::abs(std::remainder((level - levels.front()) / step, 1)) < kLevelTolerance;
  };
  if (span >= kPixelValues || !std::ranges::all_of(levels, is_on_lattice)) return std::nullopt;
  // Where the data lacks the darkest or brightest pixels, there is room for both.
  const double darker = levels.front() == 0 ? 0 : std::floor((kPixelValues - 1 - span) / 2);
  return Lattice{step, darker - levels.front() / step};
}

/// Whether a shift of `tensor` would become part of quantizing the model's input.
bool shifts_for_free(const Value* tensor, bool needs_pad) {
  while (tensor->producer() != nullptr) {
    const auto step = qdq::affine_step(*tensor->producer());
    if (!step || needs_pad || step->axis.value_or(1) != 1) return false;
    tensor = step->operand;
  }
  return true;
}

}  // namespace

PixelLevels::PixelLevels(const ChannelAxis& axis)
    : axis_(axis), levels_(axis.count <= kMostPixelChannels ? axis.count : 0) {}

void PixelLevels::add(const Shape& shape, std::span<const float> values) {
  // Pixels repeat, and most have been seen before; a sample of each feed finds them all.
  constexpr size_t kStride = 7;
  for_each_channel_run(axis_, shape, [&](size_t channel, size_t first, size_t length) {
    for (size_t i = first; i < first + length && !levels_.empty(); i += kStride) {
      std::vector<float>& seen = levels_[channel];
      const auto place = std::ranges::lower_bound(seen, values[i]);
      if (place == seen.end() || *place != values[i]) seen.insert(place, values[i]);
      if (seen.size() > kPixelValues || !std::isfinite(values[i])) levels_.clear();
    }
  });
}

std::optional<PixelGrid> find_pixel_grid(const Value* tensor, const PixelLevels& pixels,
                                         const Scheme& scheme) {
  if (pixels.levels().empty() || scheme.activations != DType::kU8 || scheme.is_all_wide ||
      scheme.power_of_2)
    return std::nullopt;
  std::vector<Lattice> lattices;
  for (const std::vector<float>& levels : pixels.levels()) {
    const auto lattice = lattice_of(levels);
    if (!lattice) return std::nullopt;
    lattices.push_back(*lattice);
  }
  const double step = lattices[0].step;
  const double zero_point = std::clamp(std::rint(lattices[0].zero), 0.0, 255.0);
  const ValueRange range{static_cast<float>(-zero_point * step),
                         static_cast<float>((255 - zero_point) * step)};
  InputShift shift;
  double farthest = 0;  // that any pixel moves, in steps
  for (const Lattice& own : lattices) {
    shift.factors.push_back(static_cast<float>(step / own.step));
    shift.addends.push_back(static_cast<float>((own.zero - zero_point) * step));
    farthest =
        std::max({farthest, std::abs(own.zero - zero_point), 255 * std::abs(step / own.step - 1)});
  }
  if (farthest < kLevelTolerance) return PixelGrid{range, std::nullopt};
  // Padding with the zero point is right to within its own rounding.
  shift.pads = farthest > 0.5 + kLevelTolerance;
  if (!scheme.runtime.is_quantc || shiftable_reader(tensor) == nullptr ||
      std::ssize(lattices) != tensor->shape()[1] || !shifts_for_free(tensor, shift.pads))
    return std::nullopt;
  return PixelGrid{range, std::move(shift)};
}

}  // namespace quantc::quantization
