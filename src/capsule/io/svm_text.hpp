// The model files of LIBSVM and SVMlight. No locale changes how they are read.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base/core/failure.hpp"
#include "tracta/capsule.hpp"

namespace tracta::capsule {

/// As LIBSVM spells them, in the order of SvmKernel.
inline constexpr std::array<std::string_view, 4> kSvmKernelNames{"linear", "polynomial", "rbf", "sigmoid"};

/// Given a file's first bytes.
bool looks_like_svm_text(std::string_view start);

/// One binary classifier, turned so that it is positive for the label +1. Feature k becomes bin k - 1.
Svm read_svm_text(const Path& path, const Execution& execution);

/// One file a zone, in order. Warns where the vectors do not look as `scale` would have them.
/// Without a scale it is `unit`, and vectors that hold whole levels are refused.
CapsuleModel import_capsule_model(const std::array<Path, 4>& paths, std::optional<FeatureScale> scale,
                                  const Execution& execution);

}  // namespace tracta::capsule
