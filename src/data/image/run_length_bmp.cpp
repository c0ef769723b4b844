// BMP's RLE8 and RLE4, which stb_image lacks.

#include "data/image/decoders.h"
#include "support/bytes.h"
#include "support/error.h"

namespace quantc::data {
namespace {

/// Rows count from the bottom. Pixels that the runs pass over keep the first colour.
Image read_palette_numbers(std::string_view runs, int64_t height, int64_t width, bool has_nibbles) {
  enum Escape { kEndOfRow, kEndOfImage, kMove };
  Image numbers(height, width, 1);
  size_t at = 0;
  const auto next = [&] {
    if (at >= runs.size()) fail_input("the BMP image is cut short");
    return static_cast<uint8_t>(runs[at++]);
  };
  int64_t x = 0;
  int y = 0;
  const auto paint = [&](int byte, int position) {
    const int nibble = position % 2 == 0 ? byte >> 4 : byte & 15;
    if (x < width) numbers.row(y)[x] = static_cast<uint8_t>(has_nibbles ? nibble : byte);
    ++x;
  };
  while (y < height) {
    const int count = next();
    const int second = next();
    if (count > 0) {
      for (int i = 0; i < count; ++i) paint(second, i);
    } else if (second == kEndOfImage) {
      break;
    } else if (second == kEndOfRow) {
      x = 0;
      ++y;
    } else if (second == kMove) {
      x += next();
      y += next();
    } else {  // that many pixels follow, padded to two bytes
      for (int i = 0, byte = 0; i < second; ++i) {
        if (!has_nibbles || i % 2 == 0) byte = next();
        paint(byte, i);
      }
      at += at % 2;
    }
  }
  return numbers;
}

}  // namespace

DecodedImage decode_run_length_bmp(std::string_view bytes) {
  constexpr size_t kFileHeaderBytes = 14;
  const size_t palette = kFileHeaderBytes + value_at<uint32_t>(bytes, kFileHeaderBytes);
  const size_t start = std::min<size_t>(value_at<uint32_t>(bytes, 10), bytes.size());
  const int64_t height = value_at<int32_t>(bytes, 22);
  const Image numbers =
      read_palette_numbers(bytes.substr(start), std::abs(height), value_at<int32_t>(bytes, 18),
                           value_at<uint32_t>(bytes, 30) == 2);
  Image image(numbers.height, numbers.width, 3);
  uint8_t* to = image.pixels.data();
  for (int y = 0; y < image.height; ++y) {
    const uint8_t* row = numbers.row(height > 0 ? image.height - 1 - y : y);
    for (int x = 0; x < image.width; ++x) {
      for (const size_t colour : {2, 1, 0})
        *to++ = value_at<uint8_t>(bytes.substr(0, start), palette + size_t{4} * row[x] + colour);
    }
  }
  return {std::move(image)};
}

}  // namespace quantc::data
