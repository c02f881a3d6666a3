#pragma once

#include "device/trials.hpp"

namespace tracta {

Trials fit_trials();

}  // namespace tracta
