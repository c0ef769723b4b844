#pragma once

#include <map>
#include <string>

namespace quantc::library {

/// Contents by relative path.
using SourceFiles = std::map<std::string, std::string>;

/// The headers below src/kernels/, which the build embeds.
SourceFiles kernel_sources();

}  // namespace quantc::library
