#pragma once

#include <string>
#include <string_view>

#include "data/image.h"

namespace quantc {

struct DecodedImage {
  Image image;
  std::string exif;  ///< The TIFF structure, if the file has one.
};

DecodedImage decode_jpeg(std::string_view bytes);
DecodedImage decode_png(std::string_view bytes);

/// What precedes EXIF's TIFF structure in a JPEG segment.
inline constexpr std::string_view kExifHeader{"Exif\0\0", 6};

}  // namespace quantc
