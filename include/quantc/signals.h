#pragma once

namespace quantc {

/// From now on SIGINT, SIGTERM and SIGHUP remove quantc's temporary files before they end the
/// process. Outputs stay whole without this too.
void clean_up_on_signals();

}  // namespace quantc
