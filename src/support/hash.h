#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace quantc::inline support {

/// A 128-bit fingerprint of a sequence of byte strings. Calibration caches store these, so the
/// recipe is part of their format. It tells changed files apart; it does not resist forgery.
class Fingerprint {
 public:
  Fingerprint& add(std::string_view bytes);
  const std::string& hex() const { return hex_; }
  size_t bytes_added() const { return bytes_added_; }

 private:
  std::string hex_;
  size_t bytes_added_ = 0;
};

/// What sha256sum prints for `bytes`, followed by the files'.
std::string sha256_of(std::string_view bytes, std::span<const std::filesystem::path> files = {});

}  // namespace quantc::inline support
