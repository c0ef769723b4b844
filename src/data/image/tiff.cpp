#include <tiffio.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "data/image/decoders.h"
#include "kernels/generic/half.h"
#include "support/bytes.h"
#include "support/error.h"

namespace quantc::data {
namespace {

[[noreturn]] void fail_tiff() {
  fail_input("the TIFF image is damaged, or of a rare kind; save it as PNG");
}

class TiffReader {
 public:
  explicit TiffReader(std::string_view bytes) : bytes_(bytes) {
    // libtiff would print its complaints, and only newer releases can be told so file by file.
    [[maybe_unused]] static const bool is_quiet =
        (TIFFSetErrorHandler(nullptr), TIFFSetWarningHandler(nullptr), true);
    tiff_.reset(TIFFClientOpen(
        "", "rm", this, take_bytes, [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; }, seek,
        [](thandle_t) { return 0; }, [](thandle_t own) { return toff_t{of(own).bytes_.size()}; },
        nullptr, nullptr));
    if (!tiff_) fail_tiff();
  }

  DecodedImage read() {
    const int bits = field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const int format = field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const int kind = field<uint16_t>(TIFFTAG_PHOTOMETRIC);
    const int colours = colours_of(kind);
    const int samples = field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const int channels = std::min({samples, colours + 1, 4});
    const int orientation = field<uint16_t>(TIFFTAG_ORIENTATION);
    const auto is = [&](int wanted_format, int wanted_bits) {
      return colours > 0 && samples >= colours && format == wanted_format && bits == wanted_bits;
    };
    const auto finish = [&](auto image) -> DecodedImage {
      if (kind == PHOTOMETRIC_SEPARATED) image = cmyk_to_rgb(image, /*inverted=*/false);
      return {std::move(image), "", orientation};
    };
    if (is(SAMPLEFORMAT_UINT, 8)) return finish(read_samples<uint8_t, uint8_t>(channels));
    if (is(SAMPLEFORMAT_UINT, 16)) return finish(read_samples<uint16_t>(channels));
    if (is(SAMPLEFORMAT_UINT, 32)) return finish(read_samples<uint32_t>(channels));
    if (is(SAMPLEFORMAT_INT, 16)) return finish(read_samples<int16_t>(channels));
    if (is(SAMPLEFORMAT_INT, 32)) return finish(read_samples<int32_t>(channels));
    if (is(SAMPLEFORMAT_IEEEFP, 16)) return finish(read_samples<kernels::Half>(channels));
    if (is(SAMPLEFORMAT_IEEEFP, 32)) return finish(read_samples<float>(channels));
    if (is(SAMPLEFORMAT_IEEEFP, 64)) return finish(read_samples<double>(channels));
    if (format != SAMPLEFORMAT_UINT || bits > 16)
      fail_input("its samples are of a rare type; save it as a .npy tensor");
    return {read_converted(orientation), "", orientation};
  }

 private:
  static TiffReader& of(thandle_t handle) { return *static_cast<TiffReader*>(handle); }

  static tmsize_t take_bytes(thandle_t handle, void* to, tmsize_t size) {
    TiffReader& own = of(handle);
    if (own.position_ >= own.bytes_.size()) return 0;
    const size_t count = own.bytes_.copy(static_cast<char*>(to), size, own.position_);
    own.position_ += count;
    return static_cast<tmsize_t>(count);
  }

  static toff_t seek(thandle_t handle, toff_t offset, int from) {
    TiffReader& own = of(handle);
    if (from != SEEK_CUR) own.position_ = from == SEEK_END ? own.bytes_.size() : 0;
    return own.position_ += offset;
  }

  static int colours_of(int photometric) {
    if (photometric == PHOTOMETRIC_MINISBLACK) return 1;
    if (photometric == PHOTOMETRIC_RGB) return 3;
    return photometric == PHOTOMETRIC_SEPARATED ? 4 : 0;
  }

  template <class T>
  T field(uint32_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  /// Palettes, single bits and YCbCr. Asking for the stored orientation turns nothing.
  Image read_converted(int orientation) const {
    Image image(field<uint32_t>(TIFFTAG_IMAGELENGTH), field<uint32_t>(TIFFTAG_IMAGEWIDTH), 4);
    std::vector<uint32_t> pixels(image.pixels.size() / 4);
    if (TIFFReadRGBAImageOriented(tiff_.get(), image.width, image.height, pixels.data(),
                                  orientation, 1) == 0)
      fail_tiff();
    std::memcpy(image.pixels.data(), pixels.data(), image.pixels.size());
    return image;
  }

  /// libtiff's own conversion would multiply by alpha, and round otherwise than Pillow. Pillow
  /// writes 16-bit levels as 32-bit integers too, so all wide ones count as those.
  template <class Stored, class Level = float>
  Raster<Level> read_samples(int channels) const {
    constexpr size_t kBytes = sizeof(Stored);
    constexpr float kWhite = !std::is_integral_v<Stored> ? 1 : kBytes == 1 ? UINT8_MAX : UINT16_MAX;
    Raster<Level> image(field<uint32_t>(TIFFTAG_IMAGELENGTH), field<uint32_t>(TIFFTAG_IMAGEWIDTH),
                        channels, kWhite);
    constexpr tmsize_t kMostPieceBytes = tmsize_t{1} << 31;
    TIFF* tiff = tiff_.get();
    const bool is_tiled = TIFFIsTiled(tiff) != 0;
    const bool is_planar = field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const int64_t width = is_tiled ? field<uint32_t>(TIFFTAG_TILEWIDTH) : image.width;
    const int64_t height = field<uint32_t>(is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const tmsize_t piece_bytes = is_tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    if (width < 1 || height < 1 || piece_bytes < 1 || piece_bytes > kMostPieceBytes) fail_tiff();
    const size_t step = kBytes * (is_planar ? 1 : field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL));
    std::string piece(piece_bytes, '\0');
    const auto copy_piece = [&](int64_t top, int64_t left, int plane) {
      const tmsize_t got = is_tiled ? TIFFReadTile(tiff, piece.data(), left, top, 0, plane)
                                    : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane),
                                                           piece.data(), -1);
      const int64_t rows = std::min(height, image.height - top);
      if (got < static_cast<tmsize_t>(rows * width * step)) fail_tiff();
      const int count = is_planar ? 1 : image.channels;
      const int64_t columns = std::min(width, image.width - left);
      for (int64_t i = 0; i < rows * columns; ++i) {
        const size_t from = (i / columns * width + i % columns) * step;
        Level* to = image.row(static_cast<int>(top + i / columns)) +
                    (left + i % columns) * image.channels + plane;
        for (int c = 0; c < count; ++c)
          to[c] = static_cast<Level>(value_at<Stored>(piece, from + c * kBytes));
      }
    };
    for (int plane = 0; plane < (is_planar ? image.channels : 1); ++plane) {
      for (int64_t top = 0; top < image.height; top += height) {
        for (int64_t left = 0; left < image.width; left += width) copy_piece(top, left, plane);
      }
    }
    return image;
  }

  std::string_view bytes_;
  toff_t position_ = 0;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace

DecodedImage decode_tiff(std::string_view bytes) { return TiffReader(bytes).read(); }

}  // namespace quantc::data
