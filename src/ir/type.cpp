#include "ir/type.h"

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/text.h"

namespace quantc::inline ir {

std::span<const DTypeInfo> all_dtypes() {
  static constexpr std::array<DTypeInfo, 8> kInEnumOrder{{
      {DType::kF32, "float32", "float", "f4", 1, 4},
      {DType::kU8, "uint8", "uint8_t", "u1", 2, 1},
      {DType::kS8, "int8", "int8_t", "i1", 3, 1},
      {DType::kS32, "int32", "int32_t", "i4", 6, 4},
      {DType::kS64, "int64", "int64_t", "i8", 7, 8},
      {DType::kBool, "bool", "bool", "b1", 9, 1},
      {DType::kF16, "float16", "Half", "f2", 10, 2},
      {DType::kU16, "uint16", "uint16_t", "u2", 4, 2},
  }};
  return kInEnumOrder;
}

const DTypeInfo& info(DType dtype) { return all_dtypes()[static_cast<size_t>(dtype)]; }

DType dtype_from_onnx(int64_t code) {
  for (const DTypeInfo& entry : all_dtypes()) {
    if (entry.onnx_code == code) return entry.dtype;
  }
  constexpr std::array<std::string_view, 27> kByCode{"undefined",
                                                     "",
                                                     "",
                                                     "",
                                                     "",
                                                     "int16",
                                                     "",
                                                     "",
                                                     "string",
                                                     "",
                                                     "",
                                                     "float64",
                                                     "uint32",
                                                     "uint64",
                                                     "complex64",
                                                     "complex128",
                                                     "bfloat16",
                                                     "float8e4m3fn",
                                                     "float8e4m3fnuz",
                                                     "float8e5m2",
                                                     "float8e5m2fnuz",
                                                     "uint4",
                                                     "int4",
                                                     "float4e2m1",
                                                     "float8e8m0",
                                                     "uint2",
                                                     "int2"};
  const bool named = code >= 0 && code < std::ssize(kByCode);
  fail_input(
      "the element type {} is not supported; export the model in float32",
      named ? std::string(kByCode.at(static_cast<size_t>(code))) : fmt::format("number {}", code));
}

DType computed_dtype(int64_t onnx_code) {
  constexpr std::array<int64_t, 3> kOtherFloats{10, 11, 16};
  return std::ranges::count(kOtherFloats, onnx_code) > 0 ? DType::kF32 : dtype_from_onnx(onnx_code);
}

bool is_static(const Shape& shape) { return std::ranges::count(shape, kUnknown) == 0; }

int64_t element_count(std::span<const int64_t> shape) {
  // Zero and unknown dimensions are left out of the check, so that it bounds every partial product.
  int64_t product = 1;
  for (const int64_t extent : shape) {
    if (extent <= 0) continue;
    if (extent > kMaxElements / product) {
      fail_input("the shape {} has more than the limit of {} elements",
                 to_string(Shape(shape.begin(), shape.end())), kMaxElements);
    }
    product *= extent;
  }
  if (std::ranges::count(shape, 0) > 0) return 0;
  return std::ranges::count(shape, kUnknown) > 0 ? kUnknown : product;
}

bool may_equal(const Shape& a, const Shape& b) {
  return std::ranges::equal(a, b, [](int64_t x, int64_t y) { return may_equal(x, y); });
}

std::string to_string(const Shape& shape) {
  std::vector<std::string> extents;
  for (const int64_t extent : shape)
    extents.push_back(extent == kUnknown ? "?" : std::to_string(extent));
  return shape.empty() ? "scalar" : join(extents, "x");
}

std::string to_string(const TensorType& type) {
  return fmt::format("{}[{}]", info(type.dtype).name, to_string(type.shape));
}

}  // namespace quantc::inline ir
