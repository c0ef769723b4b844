#pragma once

#include "tasks/meter.h"

namespace quantc::driver {

/// The model at `path`, with the task that the options and its ports give it, and the names in
/// `labels`.
tasks::Subject subject_of(tasks::Ports ports, const std::filesystem::path& path,
                          const InputOptions& options, const std::filesystem::path& labels = {});

/// A model whose task is in doubt may yet give class scores at the size that it runs at.
void settle_by_output(tasks::Task& task, const Tensor& first_output,
                      const std::filesystem::path& labels);

}  // namespace quantc::driver
