#include "testing/images.h"

#include <cstdio>
#include <cstdlib>

// clang-format off: jpeglib.h needs cstdio
#include <jpeglib.h>
#include <png.h>
// clang-format on

namespace quantc::testing {

data::Image patterned_image(int height, int width, int channels, int variant) {
  data::Image image(height, width, channels);
  for (int y = 0; y < height; ++y) {
    for (int i = 0; i < width * channels; ++i)
      image.row(y)[i] = static_cast<uint8_t>(y * y * 7 + i * (13 + variant) + i * y * 3);
  }
  return image;
}

std::string encode_png(const data::Image& image) {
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

std::string encode_jpeg(const data::Image& image, int orientation) {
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
  data::Image copy = image;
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

std::string encode_record(const std::vector<float>& labels, std::string_view image) {
  constexpr std::string_view kMagic = "\x0a\x23\xd7\xce";
  const auto bytes_of = [](auto value) {
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };
  const bool is_array = labels.size() != 1;
  std::string rest = bytes_of(static_cast<uint32_t>(is_array ? labels.size() : 0)) +
                     bytes_of(is_array ? 0.0F : labels[0]) + std::string(16, '\0');
  for (size_t i = 0; is_array && i < labels.size(); ++i) rest += bytes_of(labels[i]);
  rest += image;
  std::string record;
  for (bool is_last = false; !is_last;) {
    size_t length = 0;
    while (length < rest.size() && rest.compare(length, 4, kMagic) != 0) length += 4;
    is_last = length >= rest.size();
    length = std::min(length, rest.size());
    const uint32_t part =
        record.empty() ? static_cast<uint32_t>(!is_last) : 2U + static_cast<uint32_t>(is_last);
    record.append(kMagic).append(bytes_of(part << 29 | static_cast<uint32_t>(length)));
    record.append(rest, 0, length).append(-length % 4, '\0');
    rest.erase(0, length + 4);
  }
  return record;
}

}  // namespace quantc::testing
