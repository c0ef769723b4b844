#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace quantc {

/// 8-bit pixels, row by row, with 1 (grey) or 3 (RGB) channels.
struct Image {
  Image() = default;
  /// All zeros. Refuses sizes past the limit before allocating.
  Image(int64_t height, int64_t width, int channels);

  uint8_t* row(int y) { return &pixels[static_cast<size_t>(y) * width * channels]; }
  const uint8_t* row(int y) const { return &pixels[static_cast<size_t>(y) * width * channels]; }

  int height = 0;
  int width = 0;
  int channels = 0;
  std::vector<uint8_t> pixels;
};

/// Gives the pixels that Pillow would: turned as EXIF says, without alpha, in 8 bits.
Image decode_image(std::string_view bytes);

/// Grey or RGB, converted as Pillow does.
Image with_channels(Image image, int channels);

}  // namespace quantc
