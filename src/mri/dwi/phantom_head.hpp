// The anatomy of a made-up head whose bundles cross, in closed form, so that it can be scanned in any pose.
// Points are RAS millimetres from the middle of its brain.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "mri/dwi/phantom_parts.hpp"

namespace tracta::mri {

/// Each boundary fades over about this width, as partial volume makes it in a scan with such voxels.
inline constexpr double kPhantomHeadVoxelMm = 3;

struct HeadBundle {
  /// That of the real bundle that it loosely follows.
  std::string_view name;
  ArcBundle arc;
  /// The diffusivity across its fibres in mm²/s, which gives each bundle an FA of its own.
  double across;

  /// From 0 outside to 1 inside.
  double share_at(const Vec3& point) const;
  /// They fill its cross-section evenly, but for the rim where it fades.
  FibreBatch fibres() const;
};

/// The corpus callosum and the inferior fronto-occipital fasciculi cross the corticospinal tracts.
std::span<const HeadBundle> head_bundles();

bool is_in_head_brain(const Vec3& point);

/// Replaces `tissues` with those that share the point, each with its part of the signal.
void head_tissues_at(const Vec3& point, std::vector<PhantomTissue>& tissues);

/// Of the mean of the tissues' tensors, and 0 outside the brain.
double head_fa_at(const Vec3& point);

}  // namespace tracta::mri
