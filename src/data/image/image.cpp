#include "data/image/image.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "data/image/decoders.h"
#include "support/error.h"
#include "support/files.h"

namespace quantc::data {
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

template <class Level>
Raster<Level> upright(Raster<Level> stored, int orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  const bool transposed = orientation >= 5;
  const bool from_right =
      orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Raster<Level> image(transposed ? stored.width : stored.height,
                      transposed ? stored.height : stored.width, stored.channels, stored.white);
  for (int row = 0; row < stored.height; ++row) {
    const Level* source = stored.row(from_bottom ? stored.height - 1 - row : row);
    for (int column = 0; column < stored.width; ++column) {
      Level* target = transposed ? image.row(column) + row * image.channels
                                 : image.row(row) + column * image.channels;
      std::copy_n(source + (from_right ? stored.width - 1 - column : column) * image.channels,
                  image.channels, target);
    }
  }
  return image;
}

/// ITU-R 601; for bytes in 16-bit fixed point.
uint8_t luma(const uint8_t* rgb) {
  return static_cast<uint8_t>((rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471 + 0x8000) >> 16);
}
float luma(const float* rgb) {
  return static_cast<float>(0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]);
}

Image in_8_bits(Image image) { return image; }
Image in_8_bits(const DeepImage& deep) {
  Image image(deep.height, deep.width, deep.channels);
  std::ranges::transform(deep.pixels, image.pixels.begin(), [&](float level) {
    return static_cast<uint8_t>(
        std::lrint(std::fmin(std::fmax(level / deep.white, 0), 1) * UINT8_MAX));
  });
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

DecodedImage decode(std::string_view bytes, Levels levels) {
  if (bytes.starts_with("\xff\xd8\xff")) return decode_jpeg(bytes);
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes, levels);
  if (bytes.starts_with("RIFF") && bytes.find("WEBP") == 8) return decode_webp(bytes);
  if (bytes.starts_with("II") || bytes.starts_with("MM")) return decode_tiff(bytes);
  if (bytes.starts_with("BM")) return decode_bmp(bytes);
  if (bytes.starts_with("GIF8")) return decode_gif(bytes);
  if (bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6')
    return decode_pnm(bytes);
  refuse_format(bytes);
}

}  // namespace

template <class Level>
Raster<Level>::Raster(int64_t height, int64_t width, int channels, float white)
    : height(static_cast<int>(height)),
      width(static_cast<int>(width)),
      channels(channels),
      white(white) {
  if (height < 1 || width < 1 || height > kMostPixels / width) {
    fail_input("an image of {} by {} pixels is outside the limits of 1 to {} pixels", width, height,
               kMostPixels);
  }
  pixels.resize(static_cast<size_t>(height * width * channels));
}

template struct Raster<uint8_t>;
template struct Raster<float>;

Picture decode_picture(std::string_view bytes, Levels levels) {
  DecodedImage decoded = decode(bytes, levels);
  const int orientation =
      decoded.exif.empty() ? decoded.orientation : exif_orientation(decoded.exif);
  return std::visit([&](auto& image) { return Picture(upright(std::move(image), orientation)); },
                    decoded.image);
}

Image decode_image(std::string_view bytes) {
  Image image = std::visit([](auto&& own) { return in_8_bits(std::forward<decltype(own)>(own)); },
                           decode_picture(bytes));
  const int colours = image.channels < 3 ? 1 : 3;
  return with_channels(std::move(image), colours);
}

template <class Level>
Raster<Level> cmyk_to_rgb(const Raster<Level>& cmyk, bool inverted) {
  Raster<Level> rgb(cmyk.height, cmyk.width, 3, cmyk.white);
  const auto left = [&](double ink) { return inverted ? ink : cmyk.white - ink; };
  for (size_t i = 0; i < rgb.pixels.size(); ++i) {
    const Level* inks = &cmyk.pixels[i / 3 * 4];
    const double level = left(inks[i % 3]) * left(inks[3]) / cmyk.white;
    rgb.pixels[i] = static_cast<Level>(std::is_integral_v<Level> ? std::round(level) : level);
  }
  return rgb;
}

template Image cmyk_to_rgb(const Image&, bool);
template DeepImage cmyk_to_rgb(const DeepImage&, bool);

template <class Level>
Raster<Level> with_channels(Raster<Level> image, int channels) {
  if (image.channels == channels) return image;
  Raster<Level> converted(image.height, image.width, channels, image.white);
  const bool is_grey = image.channels < 3;
  const bool has_alpha = image.channels % 2 == 0;
  const Level* from = image.pixels.data();
  for (size_t i = 0; i < converted.pixels.size(); i += channels, from += image.channels) {
    Level* to = &converted.pixels[i];
    if (channels == 1) {
      *to = is_grey ? *from : luma(from);
      continue;
    }
    for (int c = 0; c < 3; ++c) to[c] = from[is_grey ? 0 : c];
    if (channels == 4)
      to[3] = has_alpha ? from[image.channels - 1] : static_cast<Level>(image.white);
  }
  return converted;
}

template Image with_channels(Image, int);
template DeepImage with_channels(DeepImage, int);

}  // namespace quantc::data
