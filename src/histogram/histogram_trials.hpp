#pragma once

#include "device/trials.hpp"

namespace tracta {

Trials histogram_trials();

}  // namespace tracta
