#include "support/encoding.h"

#define ZLIB_CONST
#include <yaml-cpp/binary.h>
#include <zlib.h>

#include <array>
#include <cstdint>

#include "support/error.h"

namespace quantc::inline support {
namespace {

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
  return YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::string from_base64(const std::string& text) {
  const std::vector<unsigned char> bytes = YAML::DecodeBase64(text);
  return {bytes.begin(), bytes.end()};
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

}  // namespace quantc::inline support
