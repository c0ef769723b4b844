#include "tasks/segment.h"

#include <cmath>

#include "data/masks.h"
#include "support/log.h"

namespace quantc::tasks {
namespace {

constexpr int kUsuallyIgnored = 255;
constexpr int kMostClasses = 1 << 16;

struct MapLayout {
  int64_t channels;
  int64_t height;  ///< A volume's slices lie one below the other.
  int64_t width;
  bool is_channels_last = false;

  static MapLayout of(const Ports& ports) {
    const Shape& s = ports.outputs[0].type.shape;
    if (s.size() == 3) return {1, s[1], s[2]};
    if (s.size() == 5) return {s[1], s[2] * s[3], s[4]};
    const data::ImageSize image = ports.image_size().value_or(data::ImageSize{1, 1});
    const auto distortion = [&](int64_t height, int64_t width) {
      return std::abs(std::log(static_cast<double>(height * image.width) /
                               static_cast<double>(width * image.height)));
    };
    const bool is_last = distortion(s[1], s[2]) < distortion(s[2], s[3]);
    return is_last ? MapLayout{s[3], s[1], s[2], true} : MapLayout{s[1], s[2], s[3]};
  }
};

bool holds_scores(const TensorType& type) {
  return type.dtype == DType::kF32 || type.dtype == DType::kF16;
}

/// One channel holds classes if they are whole numbers; else probabilities or logits of class 1.
std::vector<int32_t> classes_in_one_channel(std::span<const float> values) {
  const bool are_classes = std::ranges::all_of(values, [](float value) {
    return value == std::floor(value) && value >= 0 && value < kMostClasses;
  });
  const bool are_shares =
      std::ranges::all_of(values, [](float value) { return value >= 0 && value <= 1; });
  std::vector<int32_t> classes;
  for (const float value : values)
    classes.push_back(are_classes                       ? static_cast<int32_t>(value)
                      : value > (are_shares ? 0.5F : 0) ? 1
                                                        : 0);
  return classes;
}

/// Calls `body` with the position of each pixel of the map that is not padding.
template <class Body>
void for_each_image_pixel(const Finding& finding, Body body) {
  const auto range = [](const data::Placement::Axis& axis, int64_t cells) {
    const auto cell = [&](double position) {
      return std::clamp<int64_t>(
          std::llrint(axis.to_input(position) / axis.input * static_cast<double>(cells)), 0, cells);
    };
    return std::pair(cell(0), cell(axis.original));
  };
  const auto [top, bottom] = range(finding.placement.rows, finding.map.height);
  const auto [left, right] = range(finding.placement.columns, finding.map.width);
  for (int64_t y = top; y < bottom; ++y) {
    for (int64_t x = left; x < right; ++x) body(y * finding.map.width + x);
  }
}

/// At the size of the map, with -1 for padding.
data::DeepImage fitted_mask(const std::filesystem::path& path, const Finding& finding) {
  data::DeepImage mask = data::read_mask(path);
  const auto& [rows, columns] = finding.placement;
  const double shape =
      static_cast<double>(mask.width) * rows.original / mask.height / columns.original;
  const bool has_input_size = mask.height == rows.input && mask.width == columns.input;
  if (rows.original > 1 && !has_input_size &&
      std::abs(shape - 1) > 0.02 + 1.0 / std::min(mask.height, mask.width))
    fail_input("{}: it is {} by {} pixels, but its image is {} by {}", path.string(), mask.width,
               mask.height, columns.original, rows.original);
  if (rows.resized != rows.input || columns.resized != columns.input)
    mask = data::placed(mask, finding.placement, "nearest", -1);
  const auto stretched = [](int from, int64_t to) {
    return data::Placement::Axis{from, to, 0, static_cast<int>(to)};
  };
  return data::placed(
      mask, {stretched(mask.height, finding.map.height), stretched(mask.width, finding.map.width)},
      "nearest", -1);
}

/// Masks of two classes are often saved in black and white.
bool are_black_and_white(const data::Dataset& data) {
  constexpr size_t kLookedAt = 32;
  bool has_white = false;
  for (size_t i = 0; i < std::min(kLookedAt, data.samples.size()); ++i) {
    const size_t spread = i * data.samples.size() / std::min(kLookedAt, data.samples.size());
    for (const float value : data::read_mask(data.samples[spread].mask).pixels) {
      if (value != 0 && value != UINT8_MAX) return false;
      has_white = has_white || value != 0;
    }
  }
  return has_white;
}

class Overlaps {
 public:
  void add(size_t truth, size_t answer) {
    counts_.resize(std::max({counts_.size(), truth + 1, answer + 1}));
    ++counts_[truth].either;
    ++(truth == answer ? counts_[truth].both : counts_[answer].either);
  }
  size_t classes() const { return counts_.size(); }
  /// None for a class that neither the masks nor the answers have.
  std::optional<double> iou(size_t index) const {
    if (index >= counts_.size() || counts_[index].either == 0) return std::nullopt;
    return percent(counts_[index].both, counts_[index].either);
  }
  std::optional<double> mean() const {
    double sum = 0;
    double count = 0;
    for (size_t c = 0; c < counts_.size(); ++c) {
      sum += iou(c).value_or(0);
      count += iou(c) ? 1 : 0;
    }
    return count > 0 ? std::optional(sum / count) : std::nullopt;
  }

 private:
  struct Counts {
    size_t both = 0;
    size_t either = 0;
  };
  std::vector<Counts> counts_;
};

class SegmentationMeter final : public Meter {
 public:
  SegmentationMeter(Task task, const data::Dataset& data, std::optional<int> ignored)
      : task_(std::move(task)),
        source_(data.source),
        has_masks_(data.has_masks()),
        ignored_(ignored.value_or(kUsuallyIgnored)) {
    white_is_one_ =
        has_masks_ && task_.classes <= 2 && ignored != kUsuallyIgnored && are_black_and_white(data);
    if (white_is_one_) log_info("the masks hold only 0 and 255, so 255 is class 1");
  }

  void add(const data::Feed& feed, const Tensors& outputs, const Tensors& baseline) override {
    const size_t rows = feed.own_rows(outputs[0].shape()[0]);
    for (size_t row = 0; row < rows; ++row) {
      const size_t position = row * feed.samples.size() / rows;
      const data::Sample& sample = feed.samples[position];
      const data::Placement placement =
          feed.placements.empty() ? data::Placement() : feed.placements[position];
      const Finding own{placement, {}, class_map(feed.inputs, outputs, row)};
      const Finding wanted{
          placement, {}, baseline.empty() ? ClassMap() : class_map(feed.inputs, baseline, row)};
      if (has_masks_) add_mask(sample.mask, own, wanted);
      if (baseline.empty()) continue;
      size_t pixels = 0;
      size_t changed = 0;
      for_each_image_pixel(own, [&](int64_t i) {
        ++pixels;
        changed += own.map.classes[i] != wanted.map.classes[i] ? 1 : 0;
        is_baseline_even_ = is_baseline_even_ &&
                            wanted.map.classes[i] == only_class_.value_or(wanted.map.classes[i]);
        only_class_ = wanted.map.classes[i];
      });
      pixels_ += pixels;
      changed_ += changed;
      if (feed.placements.empty() || pixels == 0) continue;
      offer({percent(changed, pixels), sample, own, wanted,
             fmt::format("{:.1f}% of the pixels differ", percent(changed, pixels))});
    }
  }

  void write(EvalResult& result) const override {
    if (has_masks_ && !own_.mean())
      fail_input("{}: all of its masks' pixels are ignored; check --ignore-class",
                 source_.string());
    result.miou = own_.mean();
    result.baseline_miou = baseline_.mean();
    if (pixels_ > 0) result.agreement = 100 - percent(changed_, pixels_);
    for (size_t c = 0; c < std::max(own_.classes(), baseline_.classes()); ++c) {
      if (!own_.iou(c) && !baseline_.iou(c)) continue;
      result.classes.push_back({task_.shown_label(c), own_.iou(c).value_or(0)});
      if (result.baseline_miou) result.classes.back().baseline = baseline_.iou(c).value_or(0);
    }
  }

  std::string lack_of_evidence(const EvalResult& result) const override {
    if (result.baseline_miou && *result.baseline_miou < 1)
      return fmt::format("the float model's mIoU is only {:.2f}%", *result.baseline_miou);
    return is_baseline_even_ ? "the float model gives every pixel the same class" : "";
  }

 private:
  void add_mask(const std::filesystem::path& path, const Finding& own, const Finding& baseline) {
    const data::DeepImage mask = fitted_mask(path, own);
    const auto classes = static_cast<float>(task_.classes > 0 ? task_.classes : kMostClasses);
    for (size_t i = 0; i < mask.pixels.size(); ++i) {
      if (white_is_one_ && mask.pixels[i] == 1)
        fail_input(
            "{}: it holds class 1, but other masks only 0 and 255; if 255 is to be ignored, give "
            "--ignore-class 255",
            path.string());
      const float truth = white_is_one_ && mask.pixels[i] == UINT8_MAX ? 1 : mask.pixels[i];
      if (truth < 0 || (truth == static_cast<float>(ignored_))) continue;
      if (!(truth < classes))
        fail_input(
            "{}: it holds class {}, but the model's are 0 to {}; if that marks pixels to leave "
            "out, give --ignore-class {}",
            path.string(), truth, classes - 1, truth);
      own_.add(static_cast<size_t>(truth), own.map.classes[i]);
      if (!baseline.map.classes.empty())
        baseline_.add(static_cast<size_t>(truth), baseline.map.classes[i]);
    }
  }

  Task task_;
  std::filesystem::path source_;
  bool has_masks_;
  int ignored_;
  bool white_is_one_;
  Overlaps own_;
  Overlaps baseline_;
  size_t pixels_ = 0;
  size_t changed_ = 0;
  std::optional<int32_t> only_class_;
  bool is_baseline_even_ = true;
};

}  // namespace

bool is_surely_a_segmenter(const Ports& ports) {
  const TensorType& first = ports.outputs[0].type;
  if (!ports.image_size() || first.rank() < 3 || first.rank() > 4 || !is_static(first.shape))
    return false;
  const MapLayout layout = MapLayout::of(ports);
  const bool is_whole = ports.image_size() == data::ImageSize{static_cast<int>(layout.height),
                                                              static_cast<int>(layout.width)};
  if (holds_scores(first)) return is_whole && layout.channels != 1 && layout.channels != 3;
  return layout.channels == 1 && (first.dtype == DType::kS64 || first.dtype == DType::kS32);
}

size_t segmented_classes(const Ports& ports) {
  const int64_t channels = MapLayout::of(ports).channels;
  return channels > 1 ? channels : 0;
}

ClassMap class_map(const Tensors& inputs, const Tensors& outputs, size_t row) {
  const MapLayout layout = MapLayout::of(Ports::of(inputs, outputs));
  const size_t pixels = layout.height * layout.width;
  const size_t bytes = outputs[0].bytes().size() / outputs[0].shape()[0];
  const std::vector<float> values =
      Tensor({outputs[0].dtype(), {layout.channels, layout.height, layout.width}},
             outputs[0].bytes().substr(row * bytes, bytes))
          .as_vector<float>();
  if (layout.channels == 1) return {layout.height, layout.width, classes_in_one_channel(values)};
  std::vector<int32_t> classes(pixels);
  std::vector<float> best(pixels, -INFINITY);
  for (int32_t c = 0; c < layout.channels; ++c) {
    for (size_t i = 0; i < pixels; ++i) {
      const float score =
          values[layout.is_channels_last ? i * layout.channels + c : c * pixels + i];
      classes[i] = score > best[i] ? c : classes[i];
      best[i] = std::max(best[i], score);
    }
  }
  return {layout.height, layout.width, std::move(classes)};
}

std::vector<Segment> segments_in(const Finding& finding, const Task& task) {
  std::map<size_t, size_t> counts;
  size_t pixels = 0;
  for_each_image_pixel(finding, [&](int64_t i) {
    ++counts[finding.map.classes[i]];
    ++pixels;
  });
  std::vector<Segment> segments;
  segments.reserve(counts.size());
  for (const auto& [index, count] : counts)
    segments.push_back({index, task.label(index), percent(count, pixels)});
  std::ranges::stable_sort(segments, std::greater(), &Segment::share_percent);
  return segments;
}

std::unique_ptr<Meter> segmentation_meter(Task task, const data::Dataset& data,
                                          std::optional<int> ignored) {
  return std::make_unique<SegmentationMeter>(std::move(task), data, ignored);
}

}  // namespace quantc::tasks
