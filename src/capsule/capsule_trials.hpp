#pragma once

#include "device/trials.hpp"

namespace tracta {

Trials capsule_trials();

}  // namespace tracta
