// Finds the transform between two images of a head: rigid, affine or diffeomorphic.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "mri/registration/likeness.hpp"
#include "mri/registration/transform.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

enum class TransformType { rigid, affine, warp };
inline constexpr std::array<std::string_view, 3> kTransformTypeNames{"rigid", "affine", "warp"};

struct RegistrationOptions {
  TransformType type = TransformType::warp;
  /// What messages call the moving image and the fixed one.
  std::array<std::string, 2> names{"the moving image", "the fixed image"};
};

struct Registration {
  Transform transform;
  Likeness likeness;
};

/// Each image has one volume, and a value that is not finite counts as 0. Throws Error for an image with
/// nothing in it. A poor match is a result like any other, which the caller must judge.
Registration register_images(const Image& moving, const Image& fixed, const RegistrationOptions& options,
                             const Execution& execution);

/// Of a scan's FA, which is 0 outside the brain, as the moving image, and a template of anisotropy as the
/// fixed one. The warp is a stiff one, since a looser one fits the fibres' directions worse. Throws as
/// `register_images` does.
Registration register_to_template(const Image& fa, const Image& anisotropy, const Execution& execution);

}  // namespace tracta::mri
