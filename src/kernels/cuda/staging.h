#pragma once

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "kernels/cuda/api.h"

namespace QUANTC_KERNELS::cuda {

inline void copy_on(cudaStream_t stream, void* to, const void* from, size_t bytes) {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

inline cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer));
  return attributes;
}

/// One run's copies between a caller's host buffers and the device. Those that are not pinned go
/// through `pinned`, which the device can reach on its own.
class Staging {
 public:
  Staging(std::byte* pinned, cudaStream_t stream) : free_(pinned), stream_(stream) {}

  /// The device takes each piece while the host copies the next.
  void upload(std::byte* to, const void* from, size_t bytes) {
    if (is_pinned(from, bytes)) return copy_on(stream_, to, from, bytes);
    const size_t piece = piece_of(bytes);
    for (size_t done = 0; done < bytes; done += piece) {
      const size_t length = std::min(piece, bytes - done);
      std::memcpy(free_, static_cast<const std::byte*>(from) + done, length);
      copy_on(stream_, to + done, free_, length);
      free_ += length;
    }
  }

  void download(void* to, const std::byte* from, size_t bytes) {
    if (is_pinned(to, bytes)) return copy_on(stream_, to, from, bytes);
    copy_on(stream_, free_, from, std::min(bytes, piece_of(bytes)));
    downloads_.push_back({static_cast<std::byte*>(to), free_, from, bytes});
    free_ += bytes;
  }

  /// Returns when the caller has the downloads. The host copies each piece while the device sends
  /// the next.
  void finish() {
    check(cudaStreamSynchronize(stream_));
    for (const auto& [to, pinned, from, bytes] : downloads_) {
      const size_t piece = piece_of(bytes);
      size_t done = 0;
      for (size_t next = piece; next < bytes; done = std::exchange(next, next + piece)) {
        copy_on(stream_, pinned + next, from + next, std::min(piece, bytes - next));
        std::memcpy(to + done, pinned + done, piece);
        check(cudaStreamSynchronize(stream_));
      }
      std::memcpy(to + done, pinned + done, bytes - done);
    }
  }

 private:
  /// Its first piece is on the way.
  struct Download {
    std::byte* to;
    std::byte* pinned;
    const std::byte* from;
    size_t bytes;
  };

  static size_t piece_of(size_t bytes) {
    constexpr size_t kLeastBytes = 256 << 10;
    constexpr size_t kMostPieces = 32;
    return std::max(kLeastBytes, bytes / kMostPieces + 1);
  }

  static bool is_pinned(const void* buffer, size_t bytes) {
    return bytes == 0 || attributes_of(buffer).type != cudaMemoryTypeUnregistered;
  }

  std::byte* free_;
  cudaStream_t stream_;
  std::vector<Download> downloads_;
};

}  // namespace QUANTC_KERNELS::cuda
