#pragma once

#include <cstdint>
#include <random>

#include "ir/signature.h"
#include "ir/tensor.h"

namespace quantc {

/// Floats uniform in [-1, 1), 8-bit types over their whole range, and 0 or 1 for the rest, which
/// may be indices or masks. The same on every machine.
inline Tensor random_tensor(const TensorType& type, uint64_t seed) {
  Tensor tensor(type);
  std::mt19937_64 random(seed);
  with_dtype(type.dtype, [&]<class T>(T) {
    for (T& value : tensor.mutable_values<T>()) {
      if constexpr (!std::is_integral_v<T>) {
        value = static_cast<T>(static_cast<float>(random() >> 40) * 0x1p-23F - 1);
      } else {
        value = static_cast<T>(random() % (is_8bit(type.dtype) ? 256 : 2));
      }
    }
  });
  return tensor;
}

/// One for each port, seeded by its position.
inline Tensors random_tensors(const Signature& signature) {
  Tensors tensors;
  for (const NamedType& port : signature)
    tensors.push_back(random_tensor(port.type, tensors.size()));
  return tensors;
}

}  // namespace quantc
