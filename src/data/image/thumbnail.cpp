#include "data/image/thumbnail.h"

#include <png.h>

#include "data/image/resize.h"
#include "support/choice.h"

namespace quantc::data {
namespace {

/// A whole chunk, which goes after the signature and the header.
constexpr std::string_view kSoftware{
    "\0\0\0\x0f"
    "tEXtSoftware\0quantc\x7e\x6b\x14\x1c",
    27};
constexpr size_t kHeaderBytes = 33;

}  // namespace

Image thumbnail(const Image& image, int side) {
  const auto fitted = [&](int64_t extent) {
    const int64_t size = std::max<int64_t>(1, extent * side / std::max(image.height, image.width));
    return AxisWindow{size, 0, static_cast<int>(size)};
  };
  const auto filters = resize_filters();
  return resize(image, fitted(image.height), fitted(image.width), choose(filters, "", "bilinear"));
}

std::string to_png(const Image& image) {
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.width = image.width;
  header.height = image.height;
  header.format = image.channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
  png_alloc_size_t size = 2 * image.pixels.size() + 1024;  // more than no compression at all takes
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&header, bytes.data(), &size, 0, image.pixels.data(), 0, nullptr) ==
      0)
    fail_system("libpng could not write a picture: {}", header.message);
  bytes.resize(size);
  return bytes.insert(kHeaderBytes, kSoftware);
}

bool is_own_png(std::string_view bytes) { return bytes.find(kSoftware) == kHeaderBytes; }

}  // namespace quantc::data
