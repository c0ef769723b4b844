#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "ir/dim.h"
#include "ir/tensor.h"
#include "support/error.h"

namespace quantc::inline ir {

using Ints = std::vector<int64_t>;
using Strings = std::vector<std::string>;
using Attribute =
    std::variant<int64_t, float, std::string, Ints, std::vector<float>, Strings, Tensor, Dims>;

/// A node's named settings, as in ONNX.
class Attributes {
 public:
  using Map = std::map<std::string, Attribute, std::less<>>;

  Attributes() = default;
  Attributes(std::initializer_list<Map::value_type> entries) : map_(entries) {}

  bool has(std::string_view name) const { return map_.contains(name); }
  void set(const std::string& name, Attribute value) { map_[name] = std::move(value); }
  void erase(const std::string& name) { map_.erase(name); }
  const Map& entries() const { return map_; }

  template <class T>
  const T& get(std::string_view name) const {
    const auto found = map_.find(name);
    if (found == map_.end()) fail_input("the attribute '{}' is missing", name);
    const T* value = std::get_if<T>(&found->second);
    if (value == nullptr) fail_input("the attribute '{}' has the wrong type", name);
    return *value;
  }
  template <class T>
  T get_or(std::string_view name, T fallback) const {
    return has(name) ? get<T>(name) : std::move(fallback);
  }
  int64_t integer(std::string_view name, int64_t fallback) const { return get_or(name, fallback); }
  float real(std::string_view name, float fallback) const { return get_or(name, fallback); }
  bool flag(std::string_view name) const { return integer(name, 0) != 0; }

 private:
  Map map_;
};

}  // namespace quantc::inline ir
