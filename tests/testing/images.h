#pragma once

#include <string>

#include "data/image.h"

namespace quantc::testing {

/// Pixels that follow a fixed formula, so that other tools can make the same image.
Image patterned_image(int height, int width, int channels, int variant = 0);

std::string encode_png(const Image& image);
/// At the best quality, with an EXIF orientation unless that is 0.
std::string encode_jpeg(const Image& image, int orientation = 0);

}  // namespace quantc::testing
