#pragma once

#include <string>
#include <string_view>

// Bytes within text files. Damaged input is an input error.

namespace quantc {

std::string to_base64(std::string_view bytes);
std::string from_base64(std::string_view text);

/// In zlib's format, which has a checksum.
std::string deflated(std::string_view bytes);
std::string inflated(std::string_view bytes, size_t most_bytes);

}  // namespace quantc
