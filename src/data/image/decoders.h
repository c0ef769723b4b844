#pragma once

#include <string>
#include <string_view>

#include "data/image/image.h"

namespace quantc::data {

struct DecodedImage {
  Picture image;
  std::string exif = {};  ///< The TIFF structure, if the file has one.
  int orientation = 1;    ///< As EXIF numbers it, for a file that has it elsewhere.
};

DecodedImage decode_jpeg(std::string_view bytes);
DecodedImage decode_png(std::string_view bytes, Levels levels);
DecodedImage decode_bmp(std::string_view bytes);
DecodedImage decode_run_length_bmp(std::string_view bytes);
DecodedImage decode_pnm(std::string_view bytes);
// These three give the first frame or page.
DecodedImage decode_gif(std::string_view bytes);
DecodedImage decode_tiff(std::string_view bytes);
DecodedImage decode_webp(std::string_view bytes);

/// From four channels of ink or, if `inverted`, of what the ink leaves.
template <class Level>
Raster<Level> cmyk_to_rgb(const Raster<Level>& cmyk, bool inverted);

/// What precedes EXIF's TIFF structure in a JPEG segment.
inline constexpr std::string_view kExifHeader{"Exif\0\0", 6};

}  // namespace quantc::data
