// The asynchronous C++ API. A routine that gives a Result checks its arguments, submits its tasks and returns; a brief
// one runs at once. One that gives a number waits for it. Calls behave as if they ran in order and read their inputs
// first, however their operands overlap.
#pragma once

#include "tilery/blas.hpp"
#include "tilery/elementwise.hpp"
#include "tilery/factors.hpp"
#include "tilery/lapack.hpp"
#include "tilery/machine.hpp"
#include "tilery/matrix.hpp"
#include "tilery/norms.hpp"
#include "tilery/result.hpp"
#include "tilery/settings.hpp"
#include "tilery/types.hpp"
