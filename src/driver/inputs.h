#pragma once

#include <memory>
#include <optional>

#include "data/feeder.h"
#include "driver/dim_settings.h"
#include "quantc/options.h"
#include "quantc/summary.h"

namespace quantc::driver {

/// What a model says of its inputs.
struct DeclaredInputs {
  Signature inputs;        ///< With the names of the open axes.
  std::string preprocess;  ///< Its quantc.preprocess, or empty.
  Signature outputs = {};
  DimSettings dims = {};
};

/// A model's inputs as the user wants to feed them.
class ModelInputs {
 public:
  /// Applies --batch, --shape and --dim.
  ModelInputs(const DeclaredInputs& declared, InputOptions options);

  /// Dimensions that nothing has fixed are still open.
  const Signature& signature() const { return signature_; }
  const std::string& metadata() const { return metadata_; }
  void set_metadata(std::string metadata) { metadata_ = std::move(metadata); }

  const DataOptions& data_options() const { return options_.data; }
  const DimSettings& dims() const { return dims_; }
  /// The first --dim that names no axis which is open.
  std::optional<std::string> stray_dim() const;
  /// Refuses that.
  void check_dims() const;

  /// Whether the user gave any preprocessing flag.
  bool has_preprocess_flags() const;
  /// The preprocessing that the model or the user states; none if neither does.
  std::optional<data::Preprocess> stated_preprocess() const;
  /// The same as JSON, or empty.
  std::string stated_preprocess_json() const;

  /// What the model's own metadata states; if it has none, what the user does.
  std::optional<data::Preprocess> expected_preprocess() const;

  /// Whether images would be prepared as for ImageNet only because the model looks like one for it.
  bool assumes_imagenet() const;
  /// What images get under this `metadata`.
  data::Preprocess preprocess_under(const std::string& metadata) const;
  /// For feeding `data`.
  data::FeedFormat format_for(const data::Dataset& data) const;

  /// Known shapes with no data to go by: an open axis has its usual size, or else a batch is 1 and
  /// a size is the stated crop. Any other open dimension is wrong usage.
  std::vector<Shape> fixed_shapes() const;
  Shape fixed_shape(size_t input) const;
  /// The same, with those others left open.
  std::vector<Shape> usual_shapes() const;

 private:
  void set_shape(const std::string& name, const Shape& shape);
  void set_batch(const std::vector<size_t>& batched);
  void spread_named_dimensions();
  /// One, or several of one type, as for a stereo pair.
  bool may_take_images() const;
  Shape usual_shape(size_t input) const;

  Signature signature_;
  std::string metadata_;
  InputOptions options_;
  DimSettings dims_;
  bool looks_like_imagenet_;
  /// The preprocessing that was last logged. Copies share it, so that a command logs it once.
  std::shared_ptr<std::string> logged_ = std::make_shared<std::string>();
};

std::vector<TensorInfo> tensor_infos(const Signature& signature);

}  // namespace quantc::driver
