#pragma once

#include "driver/runner.h"

namespace quantc::driver {

/// Sub-folders named 0 to 11 are numbered otherwise by a tool that sorts their names than by one
/// that reads them. This gives the samples the labels that `model`'s answers clearly fit. False if
/// no order does.
bool settle_class_order(data::Dataset& data, const data::FeedFormat& format, Runner& model);

[[noreturn]] void refuse_class_order(const data::Dataset& data);

}  // namespace quantc::driver
