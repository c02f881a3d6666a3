#pragma once

#include "base/device/selftest.hpp"

namespace tracta {

SelfTests fit_selftests();

}  // namespace tracta
