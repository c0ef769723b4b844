#pragma once

#include <memory>
#include <optional>

#include "data/feeder.h"
#include "quantc/options.h"
#include "quantc/summary.h"

namespace quantc {

/// A model's inputs as the user wants to feed them.
class ModelInputs {
 public:
  /// Applies --batch and --shape. `metadata` is the model's quantc.preprocess, or empty.
  ModelInputs(Signature declared, std::string metadata, InputOptions options);

  /// Dimensions that nothing has fixed are still open.
  const Signature& signature() const { return signature_; }
  const std::string& metadata() const { return metadata_; }
  void set_metadata(std::string metadata) { metadata_ = std::move(metadata); }

  /// Whether the user gave any preprocessing flag.
  bool has_preprocess_flags() const;
  /// The preprocessing that the model or the user states; none if neither does.
  std::optional<Preprocess> stated_preprocess() const;
  /// The same as JSON, or empty.
  std::string stated_preprocess_json() const;

  /// What the model's own metadata states; if it has none, what the user does.
  std::optional<Preprocess> expected_preprocess() const;

  /// For feeding `data`. Images get the default preprocessing if none is stated.
  FeedFormat format_for(const Dataset& data) const;

  /// Known shapes with no data to go by: an open batch is 1, and an open size is the stated crop.
  /// Any other open dimension is `fallback`, or else wrong usage.
  std::vector<Shape> fixed_shapes(std::optional<int64_t> fallback = std::nullopt) const;
  Shape fixed_shape(size_t input, std::optional<int64_t> fallback = std::nullopt) const;

 private:
  void set_shape(const std::string& name, const Shape& shape);

  Signature signature_;
  std::string metadata_;
  InputOptions options_;
  /// The preprocessing that was last logged. Copies share it, so that a command logs it once.
  std::shared_ptr<std::string> logged_ = std::make_shared<std::string>();
};

std::vector<TensorInfo> tensor_infos(const Signature& signature);

}  // namespace quantc
