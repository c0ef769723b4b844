#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/image/image.h"
#include "ir/tensor.h"
#include "quantc/options.h"

namespace quantc::data {

inline constexpr const char* kPreprocessKey = "quantc.preprocess";

struct ImageSize {
  int height;
  int width;
  bool operator==(const ImageSize&) const = default;
};

/// Where an image lies in a model's input.
struct Placement {
  struct Axis {
    int original = 1;
    int64_t resized = 1;
    int64_t offset = 0;  ///< Of the resized image in the input; negative if it is cropped.
    int input = 1;

    double to_original(double position) const {
      return (position - static_cast<double>(offset)) * original / static_cast<double>(resized);
    }
    double to_input(double position) const {
      return position * static_cast<double>(resized) / original + static_cast<double>(offset);
    }
  };
  Axis rows;
  Axis columns;

  static Placement unchanged(ImageSize size) {
    return {{size.height, size.height, 0, size.height}, {size.width, size.width, 0, size.width}};
  }
};

/// Resized and then cropped or padded with `pad`, as `placement` says.
template <class Level>
Raster<Level> placed(const Raster<Level>& image, const Placement& placement,
                     std::string_view interpolation, double pad);

/// How an image becomes a tensor: the `quantc.preprocess` object of docs/data.md. The defaults
/// here are those of absent keys.
struct Preprocess {
  std::string fit = "crop";
  int resize = 0;
  std::string interpolation = "bilinear";
  std::optional<ImageSize> crop;  ///< With none, images keep their size.
  int pad = 114;
  std::string channel_order = "rgb";
  double scale = 1;
  std::vector<double> mean{0};
  std::vector<double> std{1};
  std::string layout;
  std::string depth = {};  ///< Empty stands for "scaled".

  bool keeps_levels() const { return depth == "native"; }

  /// Complaints are input errors.
  static Preprocess from_json(const std::string& text);
  std::string to_json() const;
  /// Complaints are usage errors that name the flag of the faulty key.
  void check() const;

  /// Says so if pixels would land where no trained model expects them.
  std::optional<std::string> implausibility() const;

  Placement place(ImageSize image) const;
  /// A batch of one, for a Preprocess that resolve_preprocess() gave.
  Tensor apply(Picture picture, DType dtype) const;
  /// The shape that apply() gives; height and width are open if images keep their size.
  Shape tensor_shape() const;
};

/// For messages.
std::string preset_names();

/// The preprocessing in force for a model input: the preset, else the model's `metadata` (empty if
/// it has none), else `usual`; refined by the flags, and fitted to the input's shape. With none
/// of the three it is wrong usage.
Preprocess resolve_preprocess(const PreprocessOptions& options, const std::string& metadata,
                              const TensorType& input, std::string_view usual = "");

}  // namespace quantc::data
