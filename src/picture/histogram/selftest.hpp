#pragma once

#include "base/device/selftest.hpp"

namespace tracta {

Trials histogram_trials();

}  // namespace tracta
