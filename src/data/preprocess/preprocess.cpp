#include "data/preprocess/preprocess.h"

#include <cmath>

#include "data/image/resize.h"
#include "support/choice.h"

namespace quantc::data {
namespace {

/// Half of `excess`, ties to even, as torchvision centres a crop.
int64_t centred_offset(int64_t excess) { return std::llrint(static_cast<double>(excess) / 2); }

template <class Pixels>
Pixels resize_and_crop(const Pixels& image, int shorter_side, ImageSize crop,
                       const Filter& filter) {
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
  const auto window = [&](int side, int wanted) {
    const int64_t size = side * target / source;
    return AxisWindow{size, centred_offset(size - wanted), wanted};
  };
  return resize(image, window(image.height, crop.height), window(image.width, crop.width), filter);
}

template <class Pixels>
Pixels stretch(const Pixels& image, ImageSize size, const Filter& filter) {
  return resize(image, {size.height, 0, size.height}, {size.width, 0, size.width}, filter);
}

template <class Pixels>
Pixels letterbox(const Pixels& image, ImageSize box, double pad, const Filter& filter) {
  const double ratio = std::min(static_cast<double>(box.height) / image.height,
                                static_cast<double>(box.width) / image.width);
  const auto scaled = [&](int side) {
    return std::max(1, static_cast<int>(std::lrint(side * ratio)));
  };
  const Pixels inner = stretch(image, {scaled(image.height), scaled(image.width)}, filter);
  Pixels result(box.height, box.width, image.channels, image.white);
  std::ranges::fill(result.pixels, pad);
  for (int y = 0; y < inner.height; ++y) {
    std::copy_n(inner.row(y), inner.width * inner.channels,
                result.row(y + (box.height - inner.height) / 2) +
                    (box.width - inner.width) / 2 * inner.channels);
  }
  return result;
}

/// `unit` is what a level counts for in the pixels that `scale` and `pad` speak of.
template <class Pixels>
Pixels fit_image(const Preprocess& steps, Pixels image, double unit) {
  if (!steps.crop) return image;
  const auto filters = resize_filters();
  const Filter& filter = choose(filters, "--interpolation", steps.interpolation);
  if (steps.fit == "stretch") return stretch(image, *steps.crop, filter);
  if (steps.fit == "letterbox") return letterbox(image, *steps.crop, steps.pad / unit, filter);
  return resize_and_crop(image, steps.resize, *steps.crop, filter);
}

Shape image_shape(const Preprocess& steps, int64_t height, int64_t width) {
  const int64_t channels = std::ssize(steps.mean);
  return steps.layout == "nhwc" ? Shape{1, height, width, channels}
                                : Shape{1, channels, height, width};
}

template <class Level>
Tensor to_tensor(const Preprocess& steps, Raster<Level> image, DType dtype) {
  const size_t channels = steps.mean.size();
  const double unit = steps.keeps_levels() ? 1 : 255.0 / image.white;
  image = fit_image(steps, with_channels(std::move(image), static_cast<int>(channels)), unit);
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
