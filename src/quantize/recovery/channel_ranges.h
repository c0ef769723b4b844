#pragma once

#include "quantize/recovery/channel_statistics.h"

namespace quantc::quantization {

/// A range for each channel that should hold samples not yet seen too. A few hundred understate a
/// channel's range, in late layers many times over, as each answers to a few kinds of image. So the
/// margin is the one at which either half of the samples best covers the other.
std::vector<ValueRange> cautious_channel_ranges(const ChannelStatistics& tensor,
                                                const std::vector<double>& sensitivities);

}  // namespace quantc::quantization
