#include "data/image.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <memory>

#include "data/decoders.h"
#include "support/error.h"
#include "support/files.h"

namespace quantc {
namespace {

constexpr int64_t kMostPixels = int64_t{1} << 28;

int exif_orientation(const std::string& tiff) {
  const std::string segment = std::string(kExifHeader) + tiff;
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(segment.data()),
                              static_cast<unsigned>(segment.size())),
      exif_data_unref);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

Image upright(Image stored, int orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  const bool transposed = orientation >= 5;
  const bool from_right =
      orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image image(transposed ? stored.width : stored.height, transposed ? stored.height : stored.width,
              stored.channels);
  for (int row = 0; row < stored.height; ++row) {
    const uint8_t* source = stored.row(from_bottom ? stored.height - 1 - row : row);
    for (int column = 0; column < stored.width; ++column) {
      uint8_t* target = transposed ? image.row(column) + row * image.channels
                                   : image.row(row) + column * image.channels;
      std::copy_n(source + (from_right ? stored.width - 1 - column : column) * image.channels,
                  image.channels, target);
    }
  }
  return image;
}

[[noreturn]] void refuse_format(std::string_view bytes) {
  const auto is_branded = [&](std::string_view brand) {
    return bytes.size() > 12 && bytes.substr(4, 4) == "ftyp" &&
           bytes.substr(8, 32).find(brand) != std::string_view::npos;
  };
  if (is_branded("avif"))
    fail_input("AVIF is not supported; convert it with `avifdec IN.avif OUT.png` (libavif-bin)");
  if (is_branded("hei") || is_branded("mif1"))
    fail_input(
        "HEIC is not supported; convert it with `heif-convert IN.heic OUT.jpg` (libheif-examples)");
  refuse_lfs_pointer(bytes);
  fail_input("it is not a JPEG, PNG, WebP, TIFF, BMP, GIF or PPM image");
}

DecodedImage decode(std::string_view bytes) {
  if (bytes.starts_with("\xff\xd8\xff")) return decode_jpeg(bytes);
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes);
  if (bytes.starts_with("RIFF") && bytes.find("WEBP") == 8) return decode_webp(bytes);
  if (bytes.starts_with("II") || bytes.starts_with("MM")) return decode_tiff(bytes);
  if (bytes.starts_with("BM")) return decode_bmp(bytes);
  if (bytes.starts_with("GIF8")) return decode_gif(bytes);
  if (bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6')
    return decode_pnm(bytes);
  refuse_format(bytes);
}

}  // namespace

Image::Image(int64_t height, int64_t width, int channels)
    : height(static_cast<int>(height)), width(static_cast<int>(width)), channels(channels) {
  if (height < 1 || width < 1 || height > kMostPixels / width) {
    fail_input("an image of {} by {} pixels is outside the limits of 1 to {} pixels", width, height,
               kMostPixels);
  }
  pixels.resize(static_cast<size_t>(height * width * channels));
}

Image decode_image(std::string_view bytes) {
  DecodedImage decoded = decode(bytes);
  return upright(std::move(decoded.image),
                 decoded.exif.empty() ? decoded.orientation : exif_orientation(decoded.exif));
}

void take_colours(const uint8_t* pixels, int step, Image& rgb) {
  for (size_t i = 0; i < rgb.pixels.size(); i += 3, pixels += step)
    std::copy_n(pixels, 3, &rgb.pixels[i]);
}

Image cmyk_to_rgb(const Image& cmyk, bool inverted) {
  const int flip = inverted ? 0 : 255;
  Image rgb(cmyk.height, cmyk.width, 3);
  for (size_t i = 0; i < rgb.pixels.size(); ++i) {
    const uint8_t* inks = &cmyk.pixels[i / 3 * 4];
    rgb.pixels[i] = static_cast<uint8_t>(((inks[i % 3] ^ flip) * (inks[3] ^ flip) + 127) / 255);
  }
  return rgb;
}

Image with_channels(Image image, int channels) {
  if (image.channels == channels) return image;
  Image converted(image.height, image.width, channels);
  for (size_t i = 0; i < converted.pixels.size(); ++i) {
    if (channels == 3) {
      converted.pixels[i] = image.pixels[i / 3];
    } else {  // ITU-R 601 luma in 16-bit fixed point
      const uint8_t* rgb = &image.pixels[3 * i];
      converted.pixels[i] =
          static_cast<uint8_t>((rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471 + 0x8000) >> 16);
    }
  }
  return converted;
}

}  // namespace quantc
