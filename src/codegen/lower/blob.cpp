#include "codegen/lower/blob.h"

#include "kernels/common/base.h"

namespace quantc::codegen {

size_t Blob::add(std::string_view piece) {
  const size_t end = kernels::round_up(bytes_.size(), kernels::kCacheLine);
  const auto [known, is_new] = offsets_.try_emplace(std::hash<std::string_view>()(piece), end);
  if (!is_new && bytes_.compare(known->second, piece.size(), piece) == 0) return known->second;
  bytes_.resize(end);
  bytes_ += piece;
  return end;
}

}  // namespace quantc::codegen
