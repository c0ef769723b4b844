#include "support/encoding.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <cstdint>

#include "support/error.h"

namespace quantc {
namespace {

constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Calls `step` on the stream until it has given all that it will. Returns zlib's last status.
template <class Step>
int drain(z_stream& stream, std::string_view input, std::string& output, size_t most, Step step) {
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  std::array<char, 1 << 16> chunk{};
  int status = Z_OK;
  while (status == Z_OK && output.size() <= most) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    status = step();
    output.append(chunk.data(), chunk.size() - stream.avail_out);
  }
  return status;
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text;
  uint32_t bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8U | static_cast<uint8_t>(byte);
    for (count += 8; count >= 6; count -= 6) text += kBase64Digits[bits >> (count - 6) & 63U];
  }
  if (count > 0) text += kBase64Digits[bits << (6 - count) & 63U];
  text.append((4 - text.size() % 4) % 4, '=');
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char digit : text.substr(0, text.find_last_not_of('=') + 1)) {
    const size_t value = kBase64Digits.find(digit);
    if (value == std::string_view::npos) fail_input("its base64 text is damaged");
    bits = bits << 6U | static_cast<uint32_t>(value);
    for (count += 6; count >= 8; count -= 8) bytes += static_cast<char>(bits >> (count - 8));
  }
  return bytes;
}

std::string deflated(std::string_view bytes) {
  z_stream stream{};
  // Our data are small numbers with no repeats worth searching for.
  int status =
      deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS, MAX_MEM_LEVEL, Z_RLE);
  std::string output;
  if (status == Z_OK)
    status = drain(stream, bytes, output, SIZE_MAX, [&] { return deflate(&stream, Z_FINISH); });
  deflateEnd(&stream);
  if (status != Z_STREAM_END) fail_system("zlib failed to compress, with status {}", status);
  return output;
}

std::string inflated(std::string_view bytes, size_t most_bytes) {
  z_stream stream{};
  int status = inflateInit(&stream);
  std::string output;
  if (status == Z_OK)
    status = drain(stream, bytes, output, most_bytes, [&] { return inflate(&stream, Z_NO_FLUSH); });
  inflateEnd(&stream);
  if (status != Z_STREAM_END) fail_input("its compressed data is damaged");
  return output;
}

}  // namespace quantc
