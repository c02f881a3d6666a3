// The targets for a capsule exam's files, and their seeds.
#pragma once

#include "fuzz/targets.hpp"

namespace tracta::fuzz {

void fuzz_frame_table(std::string_view input, const testing::Scratch& folder);
std::vector<std::string> frame_table_seeds();

/// segments.json or source.json.
void fuzz_exam_json(std::string_view input, const testing::Scratch& folder);
std::vector<std::string> exam_json_seeds();

}  // namespace tracta::fuzz
