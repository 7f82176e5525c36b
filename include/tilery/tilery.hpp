// The asynchronous C++ API.
#pragma once

#include "tilery/matrix.hpp"
#include "tilery/result.hpp"
#include "tilery/routines.hpp"
#include "tilery/settings.hpp"
#include "tilery/types.hpp"
