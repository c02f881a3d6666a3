#pragma once
#include <cstdlib>
#define KNOB(name, value) (std::getenv("K_" name) ? std::atof(std::getenv("K_" name)) : (value))
