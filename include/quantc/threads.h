#pragma once

namespace quantc {

/// Sets how many threads later calls on this thread use. 0, the default, means all the cores that
/// this process may use.
void set_threads(int count);

}  // namespace quantc
