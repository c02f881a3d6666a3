#pragma once

#include "base/device/selftest.hpp"

namespace tracta {

Trials tracking_trials();

}  // namespace tracta
