#pragma once

#include <string_view>

namespace quantc::inline support {

/// A number or a record as this little-endian machine lays it out. Past the end it reads zeros.
template <class Value>
Value value_at(std::string_view bytes, size_t offset) {
  Value value{};
  if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

}  // namespace quantc::inline support
