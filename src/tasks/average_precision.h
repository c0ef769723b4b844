#pragma once

#include <array>

#include "data/dataset.h"
#include "quantc/run.h"

namespace quantc::tasks {

/// Intersection over union; with a crowd, over the found box alone.
double overlap(const Box& found, const data::TrueBox& truth);

/// COCO's, at overlaps of 0.5 to 0.95, for boxes of any size, and the best 100 of a category in an
/// image.
class AveragePrecision {
 public:
  static constexpr size_t kOverlaps = 10;
  /// In percent.
  struct Figures {
    double all = 0;
    double at_half = 0;
  };

  explicit AveragePrecision(size_t categories) : categories_(categories) {}

  /// `found` has categories for indices, and the best first. Of equal scores, the lower `rank`'s
  /// counts first.
  void add_image(const std::vector<Box>& found, const std::vector<data::TrueBox>& truth,
                 uint32_t rank);
  /// None for a category with no true box.
  std::optional<Figures> of(size_t category) const;
  std::optional<Figures> mean() const;

 private:
  struct Detection {
    float score;
    uint32_t rank;
    uint16_t hits = 0;  ///< A bit for each overlap, as is the next.
    uint16_t in_crowds = 0;
  };
  struct Tally {
    size_t true_boxes = 0;
    std::vector<Detection> detections;
  };

  /// At each overlap, the box takes the nearest true one that is not yet `taken`.
  static void match(const Box& box, const std::vector<data::TrueBox>& truth,
                    std::vector<uint16_t>& taken, Detection& detection);

  std::vector<Tally> categories_;
};

}  // namespace quantc::tasks
