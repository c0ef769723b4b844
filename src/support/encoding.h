#pragma once

#include <string>
#include <string_view>

// Bytes within text files.

namespace quantc::inline support {

std::string to_base64(std::string_view bytes);
/// Empty if it is damaged.
std::string from_base64(const std::string& text);

/// In zlib's format, which has a checksum. Damaged input is an input error.
std::string deflated(std::string_view bytes);
std::string inflated(std::string_view bytes, size_t most_bytes);

}  // namespace quantc::inline support
