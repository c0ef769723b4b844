#pragma once

#include <map>
#include <string>

#include "quantc/options.h"

namespace quantc::driver {

inline constexpr const char* kDimsKey = "quantc.dims";

/// Usual sizes and bounds, by the axis's name.
using DimSettings = std::map<std::string, DimOptions>;

/// From the metadata, which may be empty.
DimSettings read_dim_settings(const std::string& text);
std::string to_json(const DimSettings& settings);

/// `stored` under what the flags say. A usual size that new bounds exclude moves within them.
DimSettings with_flags(DimSettings stored, const DimSettings& flags);

}  // namespace quantc::driver
