// One target for each parser. libFuzzer drives them from main.cpp, and the tests replay what it found.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/scratch.hpp"

namespace tracta::fuzz {

/// Parts an input that stands for several files.
inline constexpr std::string_view kNextFile = "\n--next--\n";

struct Target {
  std::string_view name;
  /// Writes the input into the folder, parses it, and checks what the parser promises of its result.
  void (*run)(std::string_view input, const testing::Scratch& folder);
};

std::span<const Target> all_targets();

/// False where the parser refuses the input with one of Tracta's errors. Any other exception is a fault.
bool accepts(const Target& target, std::string_view input);

/// Small valid inputs that between them use each feature of the target's format.
std::vector<std::string> seeds_for(std::string_view target);

}  // namespace tracta::fuzz
