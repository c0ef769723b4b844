#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

#include "support/error.h"

namespace quantc::inline support {

using Json = nlohmann::ordered_json;

/// For text that a user may have written, comments included. Throws Json::exception, or an input
/// error if it nests so deeply that copying it would overflow the stack.
Json parse_json(std::string_view text);
/// Null if it is not JSON.
Json parse_json_or_null(std::string_view text);

/// Names from models and folders need not be UTF-8; such bytes become U+FFFD.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace quantc::inline support
