#pragma once

#include "base/device/selftest.hpp"

namespace tracta::dna {

SelfTests dna_selftests();

}  // namespace tracta::dna
