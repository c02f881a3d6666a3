#pragma once

#include "device/trials.hpp"

namespace tracta {

Trials dna_trials();

}  // namespace tracta
