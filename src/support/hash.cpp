#include "support/hash.h"

#include <fmt/core.h>
#include <sha2.h>
#include <xxhash.h>

#include <array>

#include "support/files.h"

namespace quantc::inline support {
namespace {

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

Fingerprint& Fingerprint::add(std::string_view bytes) {
  hex_ = digest(hex_ + digest(bytes));
  bytes_added_ += bytes.size();
  return *this;
}

std::string sha256_of(std::string_view bytes, std::span<const fs::path> files) {
  SHA2_CTX state;
  SHA256Init(&state);
  const auto add = [&](std::string_view part) {
    SHA256Update(&state, reinterpret_cast<const uint8_t*>(part.data()), part.size());
  };
  add(bytes);
  for (const fs::path& file : files) add(read_file(file));
  std::array<char, SHA256_DIGEST_STRING_LENGTH> text{};
  return SHA256End(&state, text.data());
}

}  // namespace quantc::inline support
