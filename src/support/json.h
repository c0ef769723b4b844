#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace quantc {

using Json = nlohmann::ordered_json;

/// Names from models and folders need not be UTF-8; such bytes become U+FFFD.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace quantc
