#pragma once

#include "base/device/selftest.hpp"

namespace tracta {

Trials capsule_trials();

}  // namespace tracta
