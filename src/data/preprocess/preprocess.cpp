#include "data/preprocess/preprocess.h"

#include <cmath>

#include "data/image/resize.h"
#include "support/choice.h"

namespace quantc::data {
namespace {

/// Half of `excess`, ties to even, as torchvision centres a crop.
int64_t centred_offset(int64_t excess) { return std::llrint(static_cast<double>(excess) / 2); }

Placement cropped(ImageSize image, int shorter_side, ImageSize crop) {
  // The scale is the fraction target / source: the largest that any of the three demands asks for.
  int64_t target = shorter_side;
  int64_t source = std::min(image.height, image.width);
  for (const auto& [wanted, side] :
       {std::pair{crop.height, image.height}, {crop.width, image.width}}) {
    if (wanted * source > target * side) {
      target = wanted;
      source = side;
    }
  }
  const auto axis = [&](int side, int wanted) {
    const int64_t size = side * target / source;
    return Placement::Axis{side, size, -centred_offset(size - wanted), wanted};
  };
  return {axis(image.height, crop.height), axis(image.width, crop.width)};
}

/// Ultralytics rounds the sizes and centres the image; YOLOX cuts them off, and does not.
Placement letterboxed(ImageSize image, ImageSize box, bool is_centred) {
  const double ratio = std::min(static_cast<double>(box.height) / image.height,
                                static_cast<double>(box.width) / image.width);
  const auto axis = [&](int side, int wanted) {
    const int size =
        std::max(1, static_cast<int>(is_centred ? std::rint(side * ratio) : side * ratio));
    return Placement::Axis{side, size, is_centred ? (wanted - size) / 2 : 0, wanted};
  };
  return {axis(image.height, box.height), axis(image.width, box.width)};
}

Shape image_shape(const Preprocess& steps, int64_t height, int64_t width) {
  const int64_t channels = std::ssize(steps.mean);
  return steps.layout == "nhwc" ? Shape{1, height, width, channels}
                                : Shape{1, channels, height, width};
}

template <class Level>
Tensor to_tensor(const Preprocess& steps, Raster<Level> image, DType dtype) {
  const size_t channels = steps.mean.size();
  // What a level counts for in the pixels that `scale` and `pad` speak of.
  const double unit = steps.keeps_levels() ? 1 : 255.0 / image.white;
  image = with_channels(std::move(image), static_cast<int>(channels));
  if (steps.crop)
    image = placed(image, steps.place({image.height, image.width}), steps.interpolation,
                   steps.pad / unit);
  const size_t pixels = image.pixels.size() / channels;
  const bool interleaved = steps.layout == "nhwc";
  const bool swaps = steps.channel_order == "bgr" && channels >= 3;
  const double scale = steps.scale * unit;
  Tensor tensor({dtype, image_shape(steps, image.height, image.width)});
  with_dtype(dtype, [&]<class T>(T) {
    for (size_t c = 0; c < channels; ++c) {
      const Level* source = &image.pixels[swaps && c < 3 ? 2 - c : c];
      T* target = &tensor.mutable_values<T>()[interleaved ? c : c * pixels];
      const size_t step = interleaved ? channels : 1;
      for (size_t i = 0; i < pixels; ++i) {
        double value = (source[i * channels] * scale - steps.mean[c]) / steps.std[c];
        if constexpr (std::is_integral_v<T>)
          value = std::fmin(std::fmax(std::round(value), 0), 255);
        target[i * step] = static_cast<T>(value);
      }
    }
  });
  return tensor;
}

}  // namespace

template <class Level>
Raster<Level> placed(const Raster<Level>& image, const Placement& placement,
                     std::string_view interpolation, double pad) {
  const auto window = [](const Placement::Axis& axis) {
    return AxisWindow{axis.resized, std::max<int64_t>(-axis.offset, 0),
                      static_cast<int>(std::min<int64_t>(axis.resized, axis.input))};
  };
  const auto filters = resize_filters();
  const auto& [rows, columns] = placement;
  Raster<Level> inner = resize(image, window(rows), window(columns),
                               choose(filters, "--interpolation", interpolation));
  if (inner.height == rows.input && inner.width == columns.input) return inner;
  Raster<Level> result(rows.input, columns.input, image.channels, image.white);
  std::ranges::fill(result.pixels, pad);
  for (int y = 0; y < inner.height; ++y) {
    std::copy_n(inner.row(y), inner.width * inner.channels,
                result.row(y + static_cast<int>(rows.offset)) + columns.offset * inner.channels);
  }
  return result;
}

template DeepImage placed(const DeepImage&, const Placement&, std::string_view, double);

Placement Preprocess::place(ImageSize image) const {
  if (!crop) return Placement::unchanged(image);
  if (fit == "crop") return cropped(image, resize, *crop);
  if (fit != "stretch") return letterboxed(image, *crop, fit == "letterbox");
  return {{image.height, crop->height, 0, crop->height},
          {image.width, crop->width, 0, crop->width}};
}

Shape Preprocess::tensor_shape() const {
  return crop ? image_shape(*this, crop->height, crop->width)
              : image_shape(*this, kUnknown, kUnknown);
}

std::optional<std::string> Preprocess::implausibility() const {
  constexpr double kWidestSpan = 512;
  constexpr double kNarrowestSpan = 0.1;
  for (size_t c = 0; c < mean.size() && !keeps_levels(); ++c) {
    const double black = -mean[c] / std[c];
    const double white = (255 * scale - mean[c]) / std[c];
    const double span = std::abs(white - black);
    // Black and white lie on either side of zero, or close to it.
    if (span >= kNarrowestSpan && span <= kWidestSpan &&
        std::min(std::abs(black), std::abs(white)) <= span)
      continue;
    return fmt::format(
        "this preprocessing puts pixels between {:.5g} and {:.5g}, which is implausible; --mean "
        "and --std apply after --scale {:.3g}",
        black, white, scale);
  }
  return std::nullopt;
}

Tensor Preprocess::apply(Picture picture, DType dtype) const {
  return std::visit([&](auto& image) { return to_tensor(*this, std::move(image), dtype); },
                    picture);
}

}  // namespace quantc::data
