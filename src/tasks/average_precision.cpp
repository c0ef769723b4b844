#include "tasks/average_precision.h"

#include <algorithm>
#include <map>

namespace quantc::tasks {
namespace {

constexpr size_t kMostInImage = 100;
constexpr int kRecallSteps = 100;

/// The mean, over recalls of 0 to 1, of the best precision at that recall or a higher one.
double area_under(const std::vector<double>& precision_at_hits, size_t true_boxes) {
  double sum = 0;
  double best = 0;
  size_t hits = precision_at_hits.size();
  for (int step = kRecallSteps; step >= 0; --step) {
    // As NumPy spaces them, which decides where a recall equals one.
    const double recall = step * (1.0 / kRecallSteps);
    while (hits > 0 && static_cast<double>(hits) / static_cast<double>(true_boxes) >= recall)
      best = std::max(best, precision_at_hits[--hits]);
    sum += best;
  }
  return 100 * sum / (kRecallSteps + 1);
}

}  // namespace

double overlap(const Box& found, const data::TrueBox& truth) {
  const double across =
      std::min<double>(found.x1, truth.x + truth.width) - std::max<double>(found.x0, truth.x);
  const double down =
      std::min<double>(found.y1, truth.y + truth.height) - std::max<double>(found.y0, truth.y);
  if (across <= 0 || down <= 0) return 0;
  const double own = (double{found.x1} - found.x0) * (double{found.y1} - found.y0);
  return across * down / (truth.is_crowd ? own : own + truth.width * truth.height - across * down);
}

void AveragePrecision::match(const Box& box, const std::vector<data::TrueBox>& truth,
                             std::vector<uint16_t>& taken, Detection& detection) {
  std::vector<std::pair<size_t, double>> near;
  for (size_t i = 0; i < truth.size(); ++i) {
    if (truth[i].category == box.index) near.emplace_back(i, overlap(box, truth[i]));
  }
  for (size_t level = 0; level < kOverlaps; ++level) {
    const auto bit = static_cast<uint16_t>(1U << level);
    const double least = 0.5 + static_cast<double>(level) * ((0.95 - 0.5) / (kOverlaps - 1));
    std::optional<std::pair<size_t, double>> best;
    bool is_in_crowd = false;
    for (const auto& [i, share] : near) {
      if (share < least || (taken[i] & bit) != 0) continue;
      is_in_crowd = is_in_crowd || truth[i].is_crowd;
      if (!truth[i].is_crowd && (!best || share >= best->second)) best = {i, share};
    }
    if (best) taken[best->first] |= bit;
    if (best || is_in_crowd) (best ? detection.hits : detection.in_crowds) |= bit;
  }
}

void AveragePrecision::add_image(const std::vector<Box>& found,
                                 const std::vector<data::TrueBox>& truth, uint32_t rank) {
  for (const data::TrueBox& box : truth)
    categories_[box.category].true_boxes += box.is_crowd ? 0 : 1;
  std::vector<uint16_t> taken(truth.size());
  std::map<size_t, size_t> counts;
  for (const Box& box : found) {
    if (++counts[box.index] > kMostInImage) continue;
    Detection detection{box.score, rank};
    match(box, truth, taken, detection);
    categories_[box.index].detections.push_back(detection);
  }
}

std::optional<AveragePrecision::Figures> AveragePrecision::of(size_t category) const {
  auto [true_boxes, detections] = categories_[category];
  if (true_boxes == 0) return std::nullopt;
  std::ranges::stable_sort(detections, {},
                           [](const Detection& one) { return std::pair(-one.score, one.rank); });
  Figures figures;
  for (size_t level = 0; level < kOverlaps; ++level) {
    std::vector<double> precision_at_hits;
    double tries = 0;
    for (const Detection& one : detections) {
      tries += (one.in_crowds >> level & 1U) == 0 ? 1 : 0;
      if ((one.hits >> level & 1U) != 0)
        precision_at_hits.push_back(static_cast<double>(precision_at_hits.size() + 1) / tries);
    }
    const double area = area_under(precision_at_hits, true_boxes);
    figures.all += area / kOverlaps;
    if (level == 0) figures.at_half = area;
  }
  return figures;
}

std::optional<AveragePrecision::Figures> AveragePrecision::mean() const {
  Figures sum;
  double count = 0;
  for (size_t category = 0; category < categories_.size(); ++category) {
    const auto own = of(category);
    if (!own) continue;
    sum = {sum.all + own->all, sum.at_half + own->at_half};
    ++count;
  }
  return count > 0 ? std::optional(Figures{sum.all / count, sum.at_half / count}) : std::nullopt;
}

}  // namespace quantc::tasks
