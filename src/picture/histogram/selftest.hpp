#pragma once

#include "base/device/selftest.hpp"

namespace tracta::picture {

SelfTests histogram_selftests();

}  // namespace tracta::picture
