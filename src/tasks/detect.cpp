#include "tasks/detect.h"

#include <cmath>

#include "support/text.h"
#include "tasks/average_precision.h"
#include "tasks/boxes.h"

namespace quantc::tasks {
namespace {

constexpr float kConfident = 0.5F;
constexpr float kFound = 0.25F;
constexpr double kSameBox = 0.75;

/// How many of the confident boxes there are, and how many of those `others` lack.
std::pair<size_t, size_t> confident_and_lost(const std::vector<Box>& boxes,
                                             const std::vector<Box>& others) {
  std::pair<size_t, size_t> counts;
  for (const Box& box : boxes) {
    if (box.score < kConfident || box.x1 <= box.x0 || box.y1 <= box.y0) continue;
    const data::TrueBox wanted{box.x0, box.y0, box.x1 - box.x0, box.y1 - box.y0, 0};
    ++counts.first;
    counts.second += std::ranges::none_of(others,
                                          [&](const Box& other) {
                                            return other.index == box.index &&
                                                   other.score >= kFound &&
                                                   overlap(other, wanted) >= kSameBox;
                                          })
                         ? 1
                         : 0;
  }
  return counts;
}

/// In the pixels of the upright image, which may have been scaled since.
std::vector<data::TrueBox> true_boxes(const data::Sample& sample,
                                      const data::Placement& placement) {
  const data::TrueBoxes& truth = *sample.boxes;
  const int width = placement.columns.original;
  const int height = placement.rows.original;
  const double across = truth.width > 0 ? width / truth.width : 1;
  const double down = truth.height > 0 ? height / truth.height : 1;
  if (truth.width > 1 && std::abs(across / down - 1) > 0.02 + 1.0 / std::min(width, height))
    fail_input(
        "{}: it is {} by {} pixels{}, but its boxes are for {} by {}; annotate the images as they "
        "are shown",
        sample.name(), width, height, truth.width == height ? " once turned as EXIF says" : "",
        truth.width, truth.height);
  std::vector<data::TrueBox> boxes = truth.boxes;
  for (data::TrueBox& box : boxes)
    box = {box.x * across,    box.y * down, box.width * across,
           box.height * down, box.category, box.is_crowd};
  return boxes;
}

class DetectionMeter final : public Meter {
 public:
  DetectionMeter(const Subject& model, const Subject& baseline, const data::Dataset& data,
                 ClassMatch match)
      : task_(model.task),
        source_(data.source),
        categories_(data.categories),
        match_(std::move(match)),
        own_(model, categories_.size()),
        baseline_(baseline, categories_.size()) {}

  void add(const data::Feed& feed, const Tensors& outputs, const Tensors& baseline) override {
    const Tensor table = own_.decoder.table(feed.inputs, outputs);
    has_baseline_ = !baseline.empty();
    const Tensor baseline_table =
        has_baseline_ ? baseline_.decoder.table(feed.inputs, baseline) : table;
    if (feed.has_rows && table.shape()[0] != feed.inputs[0].shape()[0])
      fail_usage(
          "the model's boxes do not say which image of the batch they are of; give --batch 1");
    const size_t rows = feed.own_rows(table.shape()[0]);
    for (size_t row = 0; row < rows; ++row) {
      const data::Sample& sample = feed.samples[row * feed.samples.size() / rows];
      const data::Placement placement = placement_in(feed, row);
      const Finding own{placement, boxes_in(table, row, placement)};
      const Finding wanted{placement, boxes_in(baseline_table, row, placement)};
      if (sample.boxes) add_truth(sample, own, own_.precision);
      if (sample.boxes && has_baseline_) add_truth(sample, wanted, baseline_.precision);
      if (has_baseline_) compare(sample, own, wanted, !feed.placements.empty());
    }
  }

  void write(EvalResult& result) const override {
    result.score = task_.score;
    result.holds_score = task_.boxes;
    if (const auto figures = own_.precision.mean()) {
      result.map = figures->all;
      result.map50 = figures->at_half;
    }
    if (const auto figures = baseline_.precision.mean()) {
      result.baseline_map = figures->all;
      result.baseline_map50 = figures->at_half;
    }
    if (confident_ > 0) result.agreement = 100 - percent(lost_, confident_);
    for (size_t i = 0; i < categories_.size(); ++i) {
      const auto figures = own_.precision.of(i);
      if (!figures) continue;
      const std::string& name = categories_[i].name;
      result.classes.push_back(
          {name.empty() ? Task().shown_label(categories_[i].id) : name, figures->all});
      if (const auto other = baseline_.precision.of(i)) result.classes.back().baseline = other->all;
    }
  }

  std::string lack_of_evidence(const EvalResult& result) const override {
    if (!result.baseline_map)
      return confident_ > 0
                 ? ""
                 : fmt::format("the float model finds no box with a score of {}", kConfident);
    // Classes that are matched wrongly leave about one of them right.
    constexpr double kLeastAtHalf = 3;
    return result.baseline_map50.value() >= kLeastAtHalf
               ? ""
               : fmt::format("the float model's mAP is only {:.2f}%", *result.baseline_map);
  }

 private:
  struct Side {
    Side(const Subject& model, size_t categories)
        : decoder(model.task, names_of(model.ports.outputs)), precision(categories) {}

    BoxDecoder decoder;
    AveragePrecision precision;
  };

  void add_truth(const data::Sample& sample, const Finding& finding,
                 AveragePrecision& precision) const {
    std::vector<Box> found;
    for (Box box : finding.boxes) {
      if (box.index >= match_.most_classes)
        fail_usage(
            "{}: it has {} classes, but the model has a class {}; give --labels with the names of "
            "the model's",
            source_.string(), match_.most_classes, box.index);
      if (!match_.categories.contains(box.index)) continue;
      box.index = match_.categories.at(box.index);
      found.push_back(box);
    }
    precision.add_image(found, true_boxes(sample, finding.placement), sample.boxes->rank);
  }

  void compare(const data::Sample& sample, Finding own, Finding wanted, bool is_image) {
    const auto [confident, lost] = confident_and_lost(wanted.boxes, own.boxes);
    confident_ += confident;
    lost_ += lost;
    if (!is_image) return;
    const size_t gained = confident_and_lost(own.boxes, wanted.boxes).second;
    double gap = 0;
    for (Finding* finding : {&own, &wanted}) {
      std::erase_if(finding->boxes, [](const Box& box) { return box.score < kFound; });
      for (const Box& box : finding->boxes) gap += finding == &own ? box.score : -box.score;
    }
    offer({static_cast<double>(lost + gained) + std::abs(gap) / 10, sample, own, wanted,
           fmt::format("of the confident boxes, {} lost and {} new", lost, gained)});
  }

  Task task_;
  std::filesystem::path source_;
  std::vector<data::Category> categories_;
  ClassMatch match_;
  Side own_;
  Side baseline_;
  bool has_baseline_ = false;
  size_t confident_ = 0;
  size_t lost_ = 0;
};

}  // namespace

data::Placement placement_in(const data::Feed& feed, size_t row) {
  if (row < feed.placements.size()) return feed.placements[row];
  return data::Placement::unchanged(
      Ports::of(feed.inputs, {}).image_size().value_or(data::ImageSize{1, 1}));
}

std::unique_ptr<Meter> detection_meter(const Subject& model, const Subject& baseline,
                                       const data::Dataset& data, const ClassMatch& match) {
  return std::make_unique<DetectionMeter>(model, baseline, data, match);
}

}  // namespace quantc::tasks
