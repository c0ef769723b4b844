#pragma once

#include <string>
#include <string_view>

#include "data/image.h"

namespace quantc {

struct DecodedImage {
  Image image;
  std::string exif = {};  ///< The TIFF structure, if the file has one.
  int orientation = 1;    ///< As EXIF numbers it, for a file that has it elsewhere.
};

DecodedImage decode_jpeg(std::string_view bytes);
DecodedImage decode_png(std::string_view bytes);
DecodedImage decode_bmp(std::string_view bytes);
DecodedImage decode_pnm(std::string_view bytes);
// These three give the first frame or page.
DecodedImage decode_gif(std::string_view bytes);
DecodedImage decode_tiff(std::string_view bytes);
DecodedImage decode_webp(std::string_view bytes);

/// RGB from the first three of every `step` bytes.
void take_colours(const uint8_t* pixels, int step, Image& rgb);
/// From four channels of ink or, if `inverted`, of what the ink leaves.
Image cmyk_to_rgb(const Image& cmyk, bool inverted);

/// What precedes EXIF's TIFF structure in a JPEG segment.
inline constexpr std::string_view kExifHeader{"Exif\0\0", 6};

}  // namespace quantc
