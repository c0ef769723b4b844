#pragma once

#include <string_view>

// The statistics of an InstanceNorm or a GroupNorm. `realize` forms these; no file has them.

namespace quantc::inline ops {

/// Of channels-last floats; see kernels::moments_of_runs().
inline constexpr std::string_view kRunMoments = "quantc.RunMoments";
/// Of those and their data, with `groups` and an `epsilon`: the means and the inverse deviations,
/// shaped to broadcast over the data channels-first.
inline constexpr std::string_view kStandardizers = "quantc.Standardizers";

}  // namespace quantc::inline ops
