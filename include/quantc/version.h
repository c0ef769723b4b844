#pragma once

#include <string_view>

namespace quantc {

std::string_view version();

}  // namespace quantc
