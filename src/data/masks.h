#pragma once

#include "data/dataset.h"

namespace quantc::data {

/// Gives each sample the mask in `folder` that has its name. Those that have none are left out.
void attach_masks(const std::filesystem::path& folder, Dataset& data);

/// One channel, with each pixel's class: its grey level, or its index in the palette.
DeepImage read_mask(const std::filesystem::path& path);

}  // namespace quantc::data
