#include "testing/images.h"

#include <cstdio>
#include <cstdlib>

// clang-format off: jpeglib.h needs cstdio
#include <jpeglib.h>
#include <png.h>
// clang-format on

namespace quantc::testing {

Image patterned_image(int height, int width, int channels, int variant) {
  Image image(height, width, channels);
  for (int y = 0; y < height; ++y) {
    for (int i = 0; i < width * channels; ++i)
      image.row(y)[i] = static_cast<uint8_t>(y * y * 7 + i * (13 + variant) + i * y * 3);
  }
  return image;
}

std::string encode_png(const Image& image) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = image.width;
  png.height = image.height;
  png.format = image.channels - 1;  // grey, grey with alpha, RGB, RGBA
  png_alloc_size_t size = 2 * image.pixels.size() + 1000;
  std::string bytes(size, '\0');
  png_image_write_to_memory(&png, bytes.data(), &size, 0, image.pixels.data(), 0, nullptr);
  return bytes.substr(0, size);
}

std::string encode_jpeg(const Image& image, int orientation) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &buffer, &size);
  jpeg.image_width = image.width;
  jpeg.image_height = image.height;
  jpeg.input_components = image.channels;
  jpeg.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  jpeg_start_compress(&jpeg, TRUE);
  if (orientation != 0) {
    // Big-endian TIFF with one entry: tag 0x0112, type SHORT, count 1.
    const std::vector<JOCTET> exif{
        'E', 'x', 'i', 'f', 0,    0, 'M', 'M', 0, 42, 0, 0, 0,
        8,   0,   1,   1,   0x12, 0, 3,   0,   0, 0,  1, 0, static_cast<JOCTET>(orientation),
        0,   0,   0,   0,   0,    0};
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, exif.data(), exif.size());
  }
  Image copy = image;
  for (int y = 0; y < copy.height; ++y) {
    JSAMPROW row = copy.row(y);
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string bytes(buffer, buffer + size);
  std::free(buffer);
  return bytes;
}

}  // namespace quantc::testing
