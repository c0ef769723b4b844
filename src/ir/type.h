#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "kernels/generic/half.h"

namespace quantc::inline ir {

using kernels::Half;

/// kF16 is only the type of a model's input or output, with a Cast beside it. kU16 holds only
/// quantized values.
enum class DType { kF32, kU8, kS8, kS32, kS64, kBool, kF16, kU16 };

struct DTypeInfo {
  DType dtype;
  std::string_view name;   ///< As NumPy spells it.
  std::string_view cpp;    ///< As generated code spells it.
  std::string_view numpy;  ///< The `descr` of a .npy file, less the byte order.
  int onnx_code;
  size_t size;
};

std::span<const DTypeInfo> all_dtypes();
const DTypeInfo& info(DType dtype);

/// Refuses ONNX element types that we lack, by name.
DType dtype_from_onnx(int64_t code);

/// The type that we compute in: float32 for float16, bfloat16 and float64, else dtype_from_onnx().
DType computed_dtype(int64_t onnx_code);

inline bool is_8bit(DType dtype) { return dtype == DType::kU8 || dtype == DType::kS8; }
inline bool is_wide(DType dtype) { return dtype == DType::kU16; }
/// Whether an activation may be quantized to it.
inline bool holds_codes(DType dtype) { return is_8bit(dtype) || is_wide(dtype); }

struct IntegerRange {
  int low;
  int high;
};

inline IntegerRange quantized_range(DType dtype) {
  if (is_wide(dtype)) return {0, UINT16_MAX};
  return dtype == DType::kU8 ? IntegerRange{0, 255} : IntegerRange{-128, 127};
}

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, float>) return DType::kF32;
  if constexpr (std::is_same_v<T, uint8_t>) return DType::kU8;
  if constexpr (std::is_same_v<T, int8_t>) return DType::kS8;
  if constexpr (std::is_same_v<T, int32_t>) return DType::kS32;
  if constexpr (std::is_same_v<T, int64_t>) return DType::kS64;
  if constexpr (std::is_same_v<T, Half>) return DType::kF16;
  if constexpr (std::is_same_v<T, uint16_t>) return DType::kU16;
  return DType::kBool;
}

/// Calls `body` with a zero of the C++ type that `dtype` stands for.
template <class Body>
auto with_dtype(DType dtype, Body&& body) {
  if (dtype == DType::kF32) return body(float{});
  if (dtype == DType::kU8) return body(uint8_t{});
  if (dtype == DType::kS8) return body(int8_t{});
  if (dtype == DType::kS32) return body(int32_t{});
  if (dtype == DType::kS64) return body(int64_t{});
  if (dtype == DType::kF16) return body(Half{});
  if (dtype == DType::kU16) return body(uint16_t{});
  return body(bool{});
}

/// A dimension is a number or kUnknown. The rank is always known.
using Shape = std::vector<int64_t>;
inline constexpr int64_t kUnknown = -1;

/// Kernels index with `int`.
inline constexpr int64_t kMaxElements = (int64_t{1} << 31) - 1;

bool is_static(const Shape& shape);

/// The product of the dimensions, or kUnknown. Refuses more than kMaxElements.
int64_t element_count(std::span<const int64_t> shape);

/// Whether two dimensions can be equal once all are known.
inline bool may_equal(int64_t a, int64_t b) { return a == b || a == kUnknown || b == kUnknown; }
bool may_equal(const Shape& a, const Shape& b);

/// "1x3x?x?", or "scalar".
std::string to_string(const Shape& shape);

struct TensorType {
  DType dtype = DType::kF32;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t count() const { return element_count(shape); }
  /// Of a static type.
  size_t bytes() const { return static_cast<size_t>(count()) * info(dtype).size; }
  bool operator==(const TensorType&) const = default;
};

/// "float32[1x3x224x224]".
std::string to_string(const TensorType& type);

}  // namespace quantc::inline ir
