#pragma once

#include <string>

#include "data/image/image.h"

namespace quantc::data {

/// With its longer side made `side` pixels.
Image thumbnail(const Image& image, int side);

/// Of a grey or RGB image. It names quantc as its software.
std::string to_png(const Image& image);
bool is_own_png(std::string_view bytes);

}  // namespace quantc::data
