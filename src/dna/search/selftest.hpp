#pragma once

#include "base/device/selftest.hpp"

namespace tracta {

Trials dna_trials();

}  // namespace tracta
