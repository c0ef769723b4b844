#pragma once

#include "driver/accuracy_check.h"
#include "report/html_report.h"

namespace quantc::driver {

/// Measures what --report shows beyond `result`. `check` is null if there is no data.
report::Report gather_report(const QuantizeOptions& options, const QuantizeResult& result,
                             const Model& model, const QuantizationPlan& plan,
                             const AccuracyCheck* check,
                             const std::vector<tasks::Contrast>& contrasts);

}  // namespace quantc::driver
