#pragma once

// quantc's C++ API: one function per command, options in and a result out. Failures are thrown as
// quantc::Error. The structs only grow.

#include "quantc/bench.h"
#include "quantc/compile.h"
#include "quantc/error.h"
#include "quantc/eval.h"
#include "quantc/inspect.h"
#include "quantc/log.h"
#include "quantc/quantize.h"
#include "quantc/run.h"
#include "quantc/signals.h"
#include "quantc/threads.h"
#include "quantc/version.h"
