// PPM, PGM and PBM. stb_image takes neither the text forms nor a largest value other than 255.

#include <cctype>
#include <cmath>

#include "data/image/decoders.h"
#include "support/error.h"

namespace quantc::data {
namespace {

class PnmReader {
 public:
  explicit PnmReader(std::string_view bytes) : rest_(bytes) {}

  int byte() {
    if (rest_.empty()) fail_input("the PPM image is cut short");
    const auto value = static_cast<uint8_t>(rest_[0]);
    rest_.remove_prefix(1);
    return value;
  }

  /// The next character that is neither space nor part of a comment.
  int significant() {
    for (bool in_comment = false;;) {
      const int c = byte();
      in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
      if (!in_comment && std::isspace(c) == 0) return c;
    }
  }

  /// Also takes the one space that ends it.
  int number() {
    int value = 0;
    for (int c = significant(); std::isspace(c) == 0; c = rest_.empty() ? ' ' : byte()) {
      if (std::isdigit(c) == 0 || value > 100'000'000) fail_input("the PPM image is damaged");
      value = 10 * value + c - '0';
    }
    return value;
  }

 private:
  std::string_view rest_;
};

/// One bit for each pixel, and 1 is black.
void read_bitmap(PnmReader& reader, bool is_text, Image& image) {
  int bits = 0;
  for (size_t i = 0; i < image.pixels.size(); ++i) {
    const size_t bit = i % image.width % 8;
    if (!is_text && bit == 0) bits = reader.byte();
    const bool is_black = is_text ? reader.significant() == '1' : (bits >> (7 - bit) & 1) != 0;
    image.pixels[i] = is_black ? 0 : 255;
  }
}

}  // namespace

DecodedImage decode_pnm(std::string_view bytes) {
  const int kind = bytes[1] - '0';
  const bool is_text = kind <= 3;
  PnmReader reader(bytes.substr(2));
  const int width = reader.number();
  Image image(reader.number(), width, kind % 3 == 0 ? 3 : 1);
  if (kind % 3 == 1) {
    read_bitmap(reader, is_text, image);
    return {std::move(image)};
  }
  const int largest = reader.number();
  if (largest < 1 || largest > UINT16_MAX) fail_input("the PPM image is damaged");
  if (largest > UINT8_MAX) {
    DeepImage deep(image.height, image.width, image.channels, static_cast<float>(largest));
    for (float& level : deep.pixels) {
      int value = is_text ? reader.number() : reader.byte();
      if (!is_text) value = value << 8 | reader.byte();
      level = static_cast<float>(std::min(value, largest));
    }
    return {std::move(deep)};
  }
  for (uint8_t& pixel : image.pixels) {
    const int value = std::min(is_text ? reader.number() : reader.byte(), largest);
    pixel = static_cast<uint8_t>(std::lrint(static_cast<double>(value) / largest * UINT8_MAX));
  }
  return {std::move(image)};
}

}  // namespace quantc::data
