#pragma once

#include "base/device/selftest.hpp"

namespace tracta::mri {

SelfTests fit_selftests();

}  // namespace tracta::mri
