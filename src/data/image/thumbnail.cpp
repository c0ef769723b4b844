#include "data/image/thumbnail.h"

#include <png.h>

#include "data/image/resize.h"
#include "support/choice.h"

namespace quantc::data {

std::string thumbnail_png(const Image& image, int side) {
  const auto fitted = [&](int64_t extent) {
    const int64_t size = std::max<int64_t>(1, extent * side / std::max(image.height, image.width));
    return AxisWindow{size, 0, static_cast<int>(size)};
  };
  const auto filters = resize_filters();
  const Image small =
      resize(image, fitted(image.height), fitted(image.width), choose(filters, "", "bilinear"));
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.width = small.width;
  header.height = small.height;
  header.format = small.channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
  png_alloc_size_t size = 2 * small.pixels.size() + 1024;  // more than no compression at all takes
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&header, bytes.data(), &size, 0, small.pixels.data(), 0, nullptr) ==
      0)
    fail_system("libpng could not write a thumbnail: {}", header.message);
  bytes.resize(size);
  return bytes;
}

}  // namespace quantc::data
