#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace quantc::codegen {

/// A library's stored data. Equal pieces are stored once, so its variants share their weights.
class Blob {
 public:
  /// Returns the offset, which is a whole number of cache lines.
  size_t add(std::string_view piece);
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  std::unordered_map<size_t, size_t> offsets_;  ///< By the piece's hash.
};

}  // namespace quantc::codegen
