#include "support/hash.h"

#include <fmt/core.h>
#include <xxhash.h>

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

}  // namespace quantc::inline support
