#include <array>
#include <csetjmp>
#include <cstdio>

// clang-format off: jerror.h needs jpeglib.h, which needs cstdio
#include <jerror.h>
#include <jpeglib.h>
// clang-format on

#include "data/image/decoders.h"
#include "support/error.h"

namespace quantc::data {
namespace {

/// libjpeg reports errors by longjmp, which must not skip a destructor: so all state lives here,
/// and the calls into the library run inside guarded().
class JpegReader {
 public:
  JpegReader() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = give_up;
    errors_.emit_message = [](j_common_ptr common, int level) {
      // libjpeg would fill the missing part with grey.
      const int code = common->err->msg_code;
      if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER)) give_up(common);
    };
    guarded([&] { jpeg_create_decompress(&jpeg_); });
  }
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;

  DecodedImage read(std::string_view bytes) {
    guarded([&] {
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xffff);
      jpeg_read_header(&jpeg_, TRUE);
    });
    DecodedImage decoded{Image(jpeg_.image_height, jpeg_.image_width, jpeg_.num_components),
                         exif()};
    guarded([&] {
      jpeg_start_decompress(&jpeg_);
      while (jpeg_.output_scanline < jpeg_.output_height) {
        JSAMPROW row = std::get<Image>(decoded.image).row(static_cast<int>(jpeg_.output_scanline));
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
    });
    return decoded;
  }

 private:
  [[noreturn]] static void give_up(j_common_ptr common) {
    auto* reader = static_cast<JpegReader*>(common->client_data);
    common->err->format_message(common, reader->message_.data());
    std::longjmp(reader->escape_, 1);
  }

  template <class Calls>
  void guarded(Calls calls) {
    if (setjmp(escape_) != 0) fail_input("the JPEG image is damaged: {}", message_.data());
    calls();
  }

  std::string exif() const {
    for (const auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view segment(reinterpret_cast<const char*>(marker->data),
                                     marker->data_length);
      if (segment.starts_with(kExifHeader)) return std::string(segment.substr(kExifHeader.size()));
    }
    return {};
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

}  // namespace

DecodedImage decode_jpeg(std::string_view bytes) {
  DecodedImage decoded = JpegReader().read(bytes);
  auto& image = std::get<Image>(decoded.image);
  if (image.channels == 4) image = cmyk_to_rgb(image, /*inverted=*/true);
  if (image.channels != 1 && image.channels != 3)
    fail_input("a JPEG image of {} channels is not supported", image.channels);
  return decoded;
}

}  // namespace quantc::data
