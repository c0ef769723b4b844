#include <webp/demux.h>

#include <algorithm>
#include <memory>

#include "data/image/decoders.h"
#include "support/error.h"

namespace quantc::data {

DecodedImage decode_webp(std::string_view bytes) {
  const WebPData data{reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
  const auto refuse = [] { fail_input("the WebP image is damaged or cut short"); };
  int width = 0;
  int height = 0;
  if (WebPGetInfo(data.bytes, data.size, &width, &height) == 0) refuse();
  DecodedImage decoded{Image(height, width, 4)};
  // This decoder takes still images too.
  const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  WebPAnimInfo canvas{};
  uint8_t* pixels = nullptr;
  int time = 0;
  if (!decoder || WebPAnimDecoderGetInfo(decoder.get(), &canvas) == 0 ||
      int64_t{canvas.canvas_width} != width || int64_t{canvas.canvas_height} != height ||
      WebPAnimDecoderGetNext(decoder.get(), &pixels, &time) == 0)
    refuse();
  std::vector<uint8_t>& rgba = std::get<Image>(decoded.image).pixels;
  std::copy_n(pixels, rgba.size(), rgba.begin());
  WebPChunkIterator exif{};
  if (WebPDemuxGetChunk(WebPAnimDecoderGetDemuxer(decoder.get()), "EXIF", 1, &exif) != 0) {
    decoded.exif.assign(reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size);
    if (decoded.exif.starts_with(kExifHeader)) decoded.exif.erase(0, kExifHeader.size());
  }
  return decoded;
}

}  // namespace quantc::data
