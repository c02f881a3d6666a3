#pragma once

#include "base/device/selftest.hpp"

namespace tracta {

SelfTests dna_selftests();

}  // namespace tracta
