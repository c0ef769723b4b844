#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "ir/type.h"

namespace quantc::inline ir {

/// A dense row-major array. Copies share their elements: fill a tensor, then leave it alone.
class Tensor {
 public:
  Tensor() = default;
  /// All zeros.
  explicit Tensor(TensorType type);
  /// A copy of little-endian `bytes`. Refuses a size that does not match the type.
  Tensor(const TensorType& type, std::string_view bytes);

  template <class T>
  static Tensor of(Shape shape, const std::vector<T>& values) {
    return {{dtype_of<T>(), std::move(shape)},
            {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}};
  }
  template <class T>
  static Tensor list(const std::vector<T>& values) {
    return of<T>({std::ssize(values)}, values);
  }
  template <class T>
  static Tensor scalar(T value) {
    return of<T>({}, {value});
  }
  /// Converts `values`, which must fit, to the element type.
  static Tensor from_integers(TensorType type, const std::vector<int64_t>& values);

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  size_t count() const { return count_; }

  void* data() { return storage_ ? storage_->data() : nullptr; }
  const void* data() const { return storage_ ? storage_->data() : nullptr; }
  std::string_view bytes() const {
    return {static_cast<const char*>(data()), count_ * info(dtype()).size};
  }

  template <class T>
  std::span<const T> values() const {
    expect_dtype(dtype_of<T>());
    return {static_cast<const T*>(data()), count_};
  }
  template <class T>
  std::span<T> mutable_values() {
    expect_dtype(dtype_of<T>());
    return {static_cast<T*>(data()), count_};
  }
  /// The elements converted to T, whatever their own type.
  template <class T>
  std::vector<T> as_vector() const {
    return with_dtype(dtype(), [&]<class From>(From) {
      const auto from = values<From>();
      return std::vector<T>(from.begin(), from.end());
    });
  }

  /// The same elements under another shape.
  Tensor reshaped(Shape shape) const;
  /// A copy with elements of its own.
  Tensor clone() const { return {type_, bytes()}; }
  /// Bit for bit.
  bool operator==(const Tensor& other) const {
    return type_ == other.type_ && bytes() == other.bytes();
  }

 private:
  void expect_dtype(DType expected) const;

  TensorType type_;
  size_t count_ = 0;
  std::shared_ptr<std::vector<std::byte>> storage_;
};

using Tensors = std::vector<Tensor>;

inline size_t bytes_of(const Tensors& tensors) {
  size_t bytes = 0;
  for (const Tensor& tensor : tensors) bytes += tensor.bytes().size();
  return bytes;
}

inline std::vector<Shape> shapes_of(const Tensors& tensors) {
  std::vector<Shape> shapes(tensors.size());
  std::ranges::transform(tensors, shapes.begin(), &Tensor::shape);
  return shapes;
}

}  // namespace quantc::inline ir
