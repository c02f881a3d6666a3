#pragma once

#include "base/device/selftest.hpp"

namespace tracta {

SelfTests histogram_selftests();

}  // namespace tracta
