#include "execute/sliced_noise.h"

#include <cmath>
#include <numeric>

#include "ops/shape_rules.h"

namespace quantc::execute {
namespace {

/// With fewer, a position may look small by chance.
constexpr size_t kLeastValuesPerPosition = 8;
constexpr size_t kMostSlices = 6;
constexpr double kLeastContrastDb = 12;

bool are_probabilities(const Shape& shape, std::span<const float> values) {
  const size_t classes = class_count({DType::kF32, shape});
  if (classes == 0 || std::ranges::any_of(values, [](float value) { return value < 0; }))
    return false;
  const size_t rows = values.size() / classes;
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  return std::abs(sum / static_cast<double>(rows) - 1) < 1e-2;
}

struct Cut {
  size_t position = 0;
  double contrast = 0;  ///< Between the two sides' mean levels, in dB.
};

/// The cut that best parts `levels` into two even runs.
Cut best_cut(std::span<const double> levels) {
  const double total = std::accumulate(levels.begin(), levels.end(), 0.0);
  Cut best;
  double most_explained = 0;
  double sum = 0;
  for (size_t i = 1; i < levels.size(); ++i) {
    sum += levels[i - 1];
    const auto before = static_cast<double>(i);
    const auto after = static_cast<double>(levels.size() - i);
    const double contrast = std::abs(sum / before - (total - sum) / after);
    const double explained = contrast * contrast * before * after;
    if (explained <= most_explained) continue;
    most_explained = explained;
    best = {i, contrast};
  }
  return best;
}

/// In dB. A position that is always zero goes with its neighbour.
std::vector<double> levels_of(std::span<const SignalToNoise> positions) {
  const auto first = std::ranges::find_if(positions, [](auto& at) { return at.signal() > 0; });
  if (first == positions.end()) return {};
  std::vector<double> levels;
  double signal = first->signal();
  for (const SignalToNoise& position : positions) {
    if (position.signal() > 0) signal = position.signal();
    levels.push_back(10 * std::log10(signal));
  }
  return levels;
}

}  // namespace

void SlicedNoise::add(const Shape& shape, std::span<const float> baseline,
                      std::span<const float> result) {
  whole_.add(baseline, result);
  if (shape.size() < 2 || baseline.empty()) return;
  holds_probabilities_ = holds_probabilities_ && are_probabilities(shape, baseline);
  profiles_[0].axis = shape.size() - 1;
  profiles_[1].axis = 1;
  for (auto& [axis, positions] : profiles_) {
    if (values_ == 0 && shape[axis] <= kLongestAxis) positions.resize(shape[axis]);
    if (std::ssize(positions) != shape[axis]) positions.clear();
    const auto run = static_cast<size_t>(extent_of(shape, axis + 1, shape.size()));
    for (size_t i = 0; !positions.empty() && i < baseline.size(); i += run)
      positions[i / run % positions.size()].add(baseline.subspan(i, run), result.subspan(i, run));
  }
  values_ += baseline.size();
}

bool SlicedNoise::has_enough() const {
  return values_ > 0 && std::ranges::all_of(profiles_, [&](const Profile& one) {
           return values_ >= kLeastValuesPerPosition * one.positions.size();
         });
}

std::vector<Slice> SlicedNoise::slices() const {
  std::vector<Slice> slices;
  std::vector<double> levels;
  double contrast = kLeastContrastDb;
  for (const auto& [axis, positions] : profiles_) {
    if (holds_probabilities_ || values_ < kLeastValuesPerPosition * positions.size()) continue;
    std::vector<double> own = levels_of(positions);
    if (best_cut(own).contrast <= contrast) continue;
    contrast = best_cut(own).contrast;
    levels = std::move(own);
    slices = {{axis, 0, levels.size()}};
  }
  for (size_t i = 0; i < slices.size() && slices.size() < kMostSlices;) {
    const Slice slice = slices[i];
    const Cut cut = best_cut(std::span(levels).subspan(slice.begin, slice.end - slice.begin));
    if (cut.contrast <= kLeastContrastDb) {
      ++i;
      continue;
    }
    slices[i].end = slice.begin + cut.position;
    slices.push_back({slice.axis, slices[i].end, slice.end});
  }
  std::ranges::sort(slices, {}, &Slice::begin);
  return slices;
}

SignalToNoise SlicedNoise::of(const Slice& slice) const {
  const auto& positions = profiles_[profiles_[0].axis == slice.axis ? 0 : 1].positions;
  SignalToNoise sum;
  for (size_t i = slice.begin; i < slice.end; ++i) sum += positions.at(i);
  return sum;
}

}  // namespace quantc::execute
