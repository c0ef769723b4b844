#include <png.h>

#include <csetjmp>
#include <cstring>

#include "data/image/decoders.h"
#include "support/error.h"

namespace quantc::data {
namespace {

/// libpng reports errors by longjmp, which must not skip a destructor: so all state lives here,
/// and the calls into the library run inside guarded(). Its simpler interface would apply gamma,
/// which the tools that models are trained with do not.
class PngReader {
 public:
  explicit PngReader(std::string_view bytes)
      : rest_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, give_up,
                                    [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {}
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;

  DecodedImage read(Levels levels) {
    if (info_ == nullptr) throw std::bad_alloc();
    guarded([&] {
      png_set_read_fn(png_, this, take_bytes);
      png_read_info(png_, info_);
      levels == Levels::kAsShown ? png_set_expand(png_) : png_set_packing(png_);
      png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    const int channels = png_get_channels(png_, info_);
    const int level_bytes = png_get_bit_depth(png_, info_) / 8;
    Image image(png_get_image_height(png_, info_), png_get_image_width(png_, info_),
                channels * level_bytes);
    std::vector<png_bytep> rows(static_cast<size_t>(image.height));
    for (int y = 0; y < image.height; ++y) rows[y] = image.row(y);
    guarded([&] {
      png_read_image(png_, rows.data());
      png_read_end(png_, info_);
    });
    png_uint_32 size = 0;
    png_bytep exif = nullptr;
    png_get_eXIf_1(png_, info_, &size, &exif);
    std::string tiff(exif, exif + size);
    if (level_bytes == 1) return {std::move(image), std::move(tiff)};
    DeepImage deep(image.height, image.width, channels, UINT16_MAX);
    for (size_t i = 0; i < deep.pixels.size(); ++i)
      deep.pixels[i] = static_cast<float>(image.pixels[2 * i] << 8 | image.pixels[2 * i + 1]);
    return {std::move(deep), std::move(tiff)};
  }

 private:
  [[noreturn]] static void give_up(png_structp png, png_const_charp message) {
    static_cast<PngReader*>(png_get_error_ptr(png))->message_ = message;
    png_longjmp(png, 1);
  }

  static void take_bytes(png_structp png, png_bytep target, size_t size) {
    std::string_view& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
    if (size > rest.size()) png_error(png, "the file is cut short");
    std::memcpy(target, rest.data(), size);
    rest.remove_prefix(size);
  }

  template <class Calls>
  void guarded(Calls calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) fail_input("the PNG image is damaged: {}", message_);
    calls();
  }

  std::string_view rest_;
  std::string message_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

DecodedImage decode_png(std::string_view bytes, Levels levels) {
  return PngReader(bytes).read(levels);
}

}  // namespace quantc::data
