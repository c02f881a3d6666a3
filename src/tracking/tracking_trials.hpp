#pragma once

#include "device/trials.hpp"

namespace tracta {

Trials tracking_trials();

}  // namespace tracta
