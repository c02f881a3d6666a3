// The targets for capsule models and manifests.
#pragma once

#include "fuzz/targets.hpp"

namespace tracta::fuzz {

void fuzz_capsule_model(std::string_view input, const testing::Scratch& folder);
void fuzz_svm_text(std::string_view input, const testing::Scratch& folder);
void fuzz_manifest(std::string_view input, const testing::Scratch& folder);

std::vector<std::string> capsule_model_seeds();
std::vector<std::string> svm_text_seeds();
std::vector<std::string> manifest_seeds();

}  // namespace tracta::fuzz
