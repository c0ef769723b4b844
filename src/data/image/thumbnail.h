#pragma once

#include <string>

#include "data/image/image.h"

namespace quantc::data {

/// A PNG file of the image with its longer side made `side` pixels.
std::string thumbnail_png(const Image& image, int side);

}  // namespace quantc::data
