#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

namespace quantc::data {

/// Pixels, row by row. One channel is grey and three are RGB; a second or fourth is alpha.
template <class Level>
struct Raster {
  Raster() = default;
  /// All zeros. Refuses sizes past the limit before allocating.
  Raster(int64_t height, int64_t width, int channels, float white = UINT8_MAX);

  Level* row(int y) { return &pixels[static_cast<size_t>(y) * width * channels]; }
  const Level* row(int y) const { return &pixels[static_cast<size_t>(y) * width * channels]; }

  int height = 0;
  int width = 0;
  int channels = 0;
  float white = UINT8_MAX;  ///< The level of full brightness.
  std::vector<Level> pixels;
};

using Image = Raster<uint8_t>;
/// From a file with more than 8 bits, or with floats. The levels are the file's own.
using DeepImage = Raster<float>;
using Picture = std::variant<Image, DeepImage>;

/// A PNG file's palette indices and levels of under 8 bits stay as they are stored in a mask.
enum class Levels { kAsShown, kAsStored };

/// Gives the pixels that Pillow would, turned as EXIF says, with all their precision and alpha.
Picture decode_picture(std::string_view bytes, Levels levels = Levels::kAsShown);

/// The same in 8 bits, as grey or RGB.
Image decode_image(std::string_view bytes);

/// Converted as Pillow does. Alpha is dropped, or added as opaque.
template <class Level>
Raster<Level> with_channels(Raster<Level> image, int channels);

}  // namespace quantc::data
