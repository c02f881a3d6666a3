#pragma once

#include "base/device/selftest.hpp"

namespace tracta {

Trials fit_trials();

}  // namespace tracta
