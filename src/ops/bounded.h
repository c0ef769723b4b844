#pragma once

#include <string>

// The operators that passes::bound_sizes() adds. They never appear in a file.

namespace quantc::inline ops {

/// Data, the scalars `first` and `count`, the result's length along `axis`, and perhaps a filler.
/// Position i gets the data at first + i * `step`. Outside [0, count) that is the filler or, with
/// none, the nearest position inside.
inline constexpr const char* kTake = "quantc.Take";
/// Data, its real shape, the result's real shape and its bounds: a Reshape of the real part.
inline constexpr const char* kRepack = "quantc.Repack";
/// These two give the standard operator's result, padded with zeros to its bound, and its size.
inline constexpr const char* kBoundedNonZero = "quantc.NonZero";
inline constexpr const char* kBoundedSuppression = "quantc.NonMaxSuppression";

}  // namespace quantc::inline ops
