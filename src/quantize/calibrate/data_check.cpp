#include "quantize/calibrate/data_check.h"

#include "support/hash.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::quantization {
namespace {

constexpr size_t kFewSamples = 32;
/// Fingerprints are kept of this many feeds, so that memory does not grow.
constexpr size_t kComparedFeeds = 256;
/// Of the data's range: photographs differ by a quarter of it, frames of one scene by far less.
constexpr double kLeastDifference = 0.02;
constexpr float kMostWidthRatio = 3;

std::optional<ValueRange> pixel_range(const std::optional<data::Preprocess>& steps) {
  if (!steps || steps->keeps_levels()) return std::nullopt;
  ValueRange range{INFINITY, -INFINITY};
  for (size_t c = 0; c < steps->mean.size(); ++c) {
    for (const int pixel : {0, 255}) {
      const auto value =
          static_cast<float>((pixel * steps->scale - steps->mean[c]) / steps->std[c]);
      range = range.joined({value, value});
    }
  }
  return range;
}

bool fits_range(ValueRange seen, ValueRange expected) {
  const float width = expected.high - expected.low;
  return seen.low >= expected.low - width / 4 && seen.high <= expected.high + width / 4 &&
         (seen.high - seen.low) * kMostWidthRatio >= width;
}

}  // namespace

DataCheck::DataCheck(const CalibrationData& data)
    : source_(printable(data.data.source.string())),
      has_images_(data.format.preprocess.has_value()),
      expected_(pixel_range(data.expected)),
      fed_(pixel_range(data.format.preprocess)) {}

void DataCheck::add(const data::Feed& feed) {
  if (feeds_++ < kComparedFeeds) {
    Fingerprint fingerprint;
    for (const Tensor& input : feed.inputs) fingerprint.add(input.bytes());
    fingerprints_.insert(fingerprint.hex());
  }
  const Tensor& first = feed.inputs.at(0);
  const size_t batch = first.shape().size() > 1 ? first.shape()[0] : 1;
  const size_t rows = feed.has_rows ? feed.samples.size() : batch;
  samples_ += rows;
  if (feed.inputs.size() > 1 || first.dtype() == DType::kS64) return;
  const std::vector<float> values = first.as_vector<float>();
  const size_t size = values.size() / batch;
  for (size_t row = 0; row < rows; ++row) add_sample(std::span(values).subspan(row * size, size));
}

void DataCheck::add_sample(std::span<const float> values) {
  for (const float value : values) {
    if (std::isfinite(value)) seen_ = seen_.joined({value, value});
  }
  for (size_t i = 0; i < kProbes; ++i) {
    // A large prime scatters the probes over rows, columns and channels.
    const float value = values[i * 1000003 % values.size()];
    if (rows_ == 0) first_.push_back(value);
    if (std::isfinite(value - first_[i]))
      change_ += std::pow(double{value} - first_[i], 2) / kProbes;
  }
  ++rows_;
}

std::optional<std::string> DataCheck::likeness_doubt() const {
  const size_t compared = std::min(feeds_, kComparedFeeds);
  if (fingerprints_.size() * 2 <= compared && compared > 1)
    return fmt::format("only {} of {} differ from each other", fingerprints_.size(), compared);
  const double width = seen_.high - seen_.low;
  if (rows_ > 1 && std::sqrt(change_ / static_cast<double>(rows_ - 1)) <= kLeastDifference * width)
    return "they hardly differ from each other";
  return std::nullopt;
}

std::optional<std::string> DataCheck::range_doubt() const {
  if (seen_.low > seen_.high) return std::nullopt;
  const auto text = [](ValueRange range) {
    return fmt::format("{:.3g} to {:.3g}", range.low, range.high);
  };
  if (fed_ && !fits_range(seen_, *fed_))
    return fmt::format("its pixels span only {} of the possible {}; are the images dark, or masks?",
                       text(seen_), text(*fed_));
  if (expected_ && !fits_range(seen_, *expected_))
    return fmt::format("the model gets values from {}, but its own preprocessing gives {}; {}",
                       text(seen_), text(*expected_),
                       has_images_ ? "check the image flags" : "normalize the tensors as it says");
  return std::nullopt;
}

void DataCheck::refuse_foreign_range() const {
  constexpr float kMostNarrowing = 16;
  if (has_images_ || !expected_ || seen_.low > seen_.high) return;
  const float width = expected_->high - expected_->low;
  if (seen_.low >= expected_->low - width && seen_.high <= expected_->high + width &&
      (seen_.high - seen_.low) * kMostNarrowing >= width)
    return;
  fail_input(
      "{}: its tensors hold {:.3g} to {:.3g}, but the model's preprocessing gives {:.3g} to "
      "{:.3g}; "
      "prepare them as that says, or give the right --preprocess",
      source_, seen_.low, seen_.high, expected_->low, expected_->high);
}

std::vector<std::string> DataCheck::warn() const {
  refuse_foreign_range();
  std::vector<std::string> doubts;
  if (samples_ < kFewSamples)
    doubts.push_back(fmt::format("{}: {} too few to find good ranges; give 100 or more", source_,
                                 counted(samples_, "sample") + (samples_ == 1 ? " is" : " are")));
  if (const auto doubt = likeness_doubt())
    doubts.push_back(
        fmt::format("{}: the samples are all alike: {}; give ones as varied as the model will meet",
                    source_, *doubt));
  if (const auto doubt = range_doubt()) doubts.push_back(fmt::format("{}: {}", source_, *doubt));
  for (const std::string& doubt : doubts) log_warning("{}", doubt);
  return doubts;
}

}  // namespace quantc::quantization
