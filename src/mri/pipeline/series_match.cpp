#include "mri/pipeline/series_match.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/pipeline/inputs.hpp"

namespace tracta::mri {

GradientTable table_of_series(const ImageHeader& header, Job& job) {
  if (!header.gradients && !header.gradients_error && !gradient_file_beside(header.path, "bvec")) {
    const auto bval = gradient_file_beside(header.path, "bval");
    if (bval) job.protect(*bval);
    if (!bval || std::ranges::max(read_b_values(*bval, header)) <= kMaxUnweightedB)
      return {std::vector<Gradient>(header.image.volumes), header.path};
  }
  return load_gradients(header, {}, job);
}

bool states_no_weighting(const ImageHeader& header) {
  try {
    const std::optional<Path> bval = gradient_file_beside(header.path, "bval");
    return bval && std::ranges::max(read_b_values(*bval, header)) <= kMaxUnweightedB;
  } catch (const Error&) {
    return false;
  }
}

std::optional<AxisOrder> order_onto(const Grid& grid, const Grid& of_scan) {
  // Scanners round the position of each series anew.
  constexpr double kToleranceVoxels = 0.05;
  const AxisOrder order = order_towards(grid, of_scan.voxel_to_world.linear);
  const Grid turned = reordered(grid, order);
  if (turned.size != of_scan.size) return std::nullopt;
  const Affine to_scan = inverse(of_scan.voxel_to_world) * turned.voxel_to_world;
  for (unsigned corner = 0; corner < 8; ++corner) {
    Vec3 voxel{};
    for (std::size_t axis = 0; axis < 3; ++axis)
      voxel[axis] = static_cast<double>((corner >> axis & 1) * turned.size[axis]);
    if (!(norm(to_scan * voxel - voxel) < kToleranceVoxels)) return std::nullopt;
  }
  return order;
}

std::optional<SignedAxis> common_direction(const Acquisition& acquisition) {
  const std::vector<PhaseEncoding>& all = acquisition.phase_encodings;
  const auto differs = [&](const PhaseEncoding& one) {
    return one.axis != all[0].axis || one.sign != all[0].sign;
  };
  if (all.empty() || all[0].sign == 0 || std::ranges::any_of(all, differs)) return std::nullopt;
  return SignedAxis{all[0].axis, all[0].sign};
}

Polarity polarity_of(const ImageHeader& header, const Scan& scan) {
  Scan other{header};
  Job unrecorded;
  load_acquisition(other, unrecorded);
  const auto ours = common_direction(scan.acquisition), theirs = common_direction(other.acquisition);
  if (!ours || !theirs) return Polarity::unknown;
  const SignedAxis turned =
      reordered(*theirs, order_towards(header.image.grid, scan.image.grid.voxel_to_world.linear));
  return turned.axis != ours->axis   ? Polarity::across
         : turned.sign == ours->sign ? Polarity::same
                                     : Polarity::opposite;
}

std::optional<bool> have_equal_times(const Scan& a, const Scan& b) {
  bool are_known = true;
  for (const char* time : {"EchoTime", "RepetitionTime"}) {
    const double ours = a.sidecar.value(time, 0.0), theirs = b.sidecar.value(time, 0.0);
    if (ours * theirs > 0 && std::abs(ours - theirs) > 0.02 * ours) return false;
    are_known = are_known && ours * theirs > 0;
  }
  return are_known ? std::optional(true) : std::nullopt;
}

Scan load_onto(const ImageHeader& header, const AxisOrder& order, const Scan& scan, Job& job) {
  note_image(header, job);
  Scan reversed{.header = header, .table = table_of_series(header, job)};
  load_acquisition(reversed, job);
  reversed.image = reordered(load_image(header, job), order);
  reversed.image.grid = scan.image.grid;
  Acquisition& acquisition = reversed.acquisition;
  acquisition.slice_axis = order.at(acquisition.slice_axis).axis;
  for (PhaseEncoding& encoding : acquisition.phase_encodings) {
    const SignedAxis turned = reordered(SignedAxis{encoding.axis, encoding.sign}, order);
    encoding = {turned.axis, turned.sign, encoding.readout_seconds};
  }
  return reversed;
}

}  // namespace tracta::mri
