#pragma once

#include <cstdint>
#include <random>

#include "ir/signature.h"
#include "ir/tensor.h"

namespace quantc::data {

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
        value = static_cast<T>(random() %
                               (holds_codes(type.dtype) ? is_wide(type.dtype) ? 65536 : 256 : 2));
      }
    }
  });
  return tensor;
}

/// Random `inputs`, or with zeros for their integers if `run` finds an index out of range.
template <class Run>
Tensors with_valid_indices(Tensors inputs, Run run) {
  const auto is_float = [](const Tensor& input) {
    return input.dtype() == DType::kF32 || input.dtype() == DType::kF16;
  };
  try {
    if (!std::ranges::all_of(inputs, is_float)) run(inputs);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    for (Tensor& input : inputs) input = is_float(input) ? input : Tensor(input.type());
  }
  return inputs;
}

/// One for each port, seeded by its position.
inline Tensors random_tensors(const Signature& signature) {
  Tensors tensors;
  for (const NamedType& port : signature)
    tensors.push_back(random_tensor(port.type, tensors.size()));
  return tensors;
}

}  // namespace quantc::data
