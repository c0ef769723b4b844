#pragma once

#include "data/dataset.h"

namespace quantc::data {

/// Fills in a data set whose source is a COCO file. `images` may be empty.
void read_coco(Use use, const std::filesystem::path& images, Dataset& data);

}  // namespace quantc::data
