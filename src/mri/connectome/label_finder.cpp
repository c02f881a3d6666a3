#include "mri/connectome/label_finder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <tuple>

#include "base/core/failure.hpp"
#include "base/core/memory.hpp"
#include "base/core/text.hpp"
#include "base/math/algebra.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/connectome.hpp"

namespace tracta::mri {
namespace {

std::uint16_t label_of_value(double value, double tolerance, std::string_view name) {
  if (std::isnan(value)) return 0;
  const double label = std::round(value);
  if (!(std::abs(value - label) < tolerance)) {
    throw file_error(name, fmt::format("it holds {:.6g}, which is not whole, and so no label", value),
                     "Resample labels by nearest neighbour only");
  }
  if (label < 0 || label > kMaxConnectomeLabel) {
    throw file_error(name,
                     fmt::format("it holds the label {}, and a connectome's rows are the labels from 1 to {}",
                                 label, with_commas(kMaxConnectomeLabel)),
                     "Number the regions from 1, with 0 for none");
  }
  return static_cast<std::uint16_t>(label);
}

}  // namespace

/// For one point.
class LabelFinder::Search {
 public:
  Search(const LabelFinder& finder, const Point& point)
      : finder_(finder), point_(to_vec3(point)), place_(finder.world_to_voxel_ * point_) {}

  /// Finds the box of voxels around the reach, and is false where the grid has none of them.
  bool meets_grid() {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double low = place_[axis] - finder_.reach_[axis], high = place_[axis] + finder_.reach_[axis];
      const auto last = static_cast<double>(finder_.size_[axis] - 1);
      if (!(low <= last && high >= 0)) return false;
      low_[axis] = static_cast<std::int64_t>(std::max(low, 0.0));
      high_[axis] = static_cast<std::int64_t>(std::min(high, last));
    }
    return true;
  }

  void try_every_voxel() {
    for (std::int64_t z = low_[2]; z <= high_[2]; ++z) {
      for (std::int64_t y = low_[1]; y <= high_[1]; ++y) {
        for (std::int64_t x = low_[0]; x <= high_[0]; ++x) {
          if (finder_.labels_[finder_.index_of({x, y, z})] != 0) offer({x, y, z});
        }
      }
    }
  }

  /// Goes outwards through the slices and their rows for as long as one could hold a nearer voxel.
  void try_near_rows() {
    const Mat3& factor = finder_.factor_;
    const double y_lean = factor[0][1] / factor[0][0], z_lean = factor[0][2] / factor[0][0];
    outwards(2, place_[2], 0, [&](std::int64_t z, double slice_square) {
      const double dz = static_cast<double>(z) - place_[2];
      const double middle = place_[1] - factor[1][2] / factor[1][1] * dz;
      outwards(1, middle, slice_square, [&](std::int64_t y, double row_square) {
        const double dy = static_cast<double>(y) - place_[1];
        try_row(y, z, place_[0] - y_lean * dy - z_lean * dz, row_square);
      });
    });
  }

  std::uint32_t label() const { return index_ ? finder_.labels_[*index_] : 0; }

 private:
  /// Visits the places on an axis to either side of `centre` until they are too far. `square` is the squared
  /// distance that the other axes add.
  template <class Visit>
  void outwards(std::size_t axis, double centre, double square, Visit visit) {
    const double spacing = finder_.factor_[axis][axis];
    const auto start = static_cast<std::int64_t>(
        std::clamp(centre + 0.5, static_cast<double>(low_[axis]), static_cast<double>(high_[axis])));
    const auto try_place = [&](std::int64_t place) {
      const double gap = spacing * (static_cast<double>(place) - centre);
      if (square + gap * gap > bound_) return false;
      visit(place, square + gap * gap);
      return true;
    };
    if (low_[axis] > high_[axis] || !try_place(start)) return;
    for (std::int64_t place = start - 1; place >= low_[axis] && try_place(place);) --place;
    for (std::int64_t place = start + 1; place <= high_[axis] && try_place(place);) ++place;
  }

  /// Goes through the labelled voxels of the box's part of a row, 64 at a time. Of these, only the nearest on
  /// either side of `centre` can be the nearest of all.
  void try_row(std::int64_t y, std::int64_t z, double centre, double square) {
    const auto try_place = [&](std::int64_t x) {
      const double gap = finder_.factor_[0][0] * (static_cast<double>(x) - centre);
      if (square + gap * gap <= bound_) offer({x, y, z});
    };
    for (std::int64_t first = low_[0]; first <= high_[0]; first += 64) {
      const std::size_t index = finder_.index_of({first, y, z});
      const std::uint64_t* const words = &finder_.is_labelled_[index / 64];
      const std::uint64_t window = words[0] >> index % 64 | words[1] << 1 << (63 - index % 64);
      const std::uint64_t bits =
          window & ~std::uint64_t{0} >> std::max<std::int64_t>(63 - (high_[0] - first), 0);
      if (bits == 0) continue;
      const auto split = static_cast<int>(std::clamp(centre - static_cast<double>(first), 0.0, 62.0));
      const std::uint64_t below = bits & ~std::uint64_t{0} >> (63 - split);
      if (below != 0) try_place(first + 63 - std::countl_zero(below));
      if (below != bits) try_place(first + std::countr_zero(bits ^ below));
    }
  }

  /// The voxel has a label.
  void offer(const Voxel& voxel) {
    const Vec3 centre{static_cast<double>(voxel[0]), static_cast<double>(voxel[1]),
                      static_cast<double>(voxel[2])};
    const double distance = norm(point_ - finder_.grid_.voxel_to_world * centre);
    if (distance > distance_) return;
    if (distance == distance_ && (!index_ || turn_of(nearest_) <= turn_of(centre))) return;
    index_ = finder_.index_of(voxel);
    nearest_ = centre;
    distance_ = distance;
    // With room for rounding, so that no tie is passed over.
    bound_ = distance * distance + 1e-6;
  }

  /// Of voxels that are equally near, MRtrix3 keeps the first that it meets. It turns the grid upright, and
  /// goes by the distance from the point's own voxel, and then by z, y and x.
  std::tuple<double, double, double, double> turn_of(const Vec3& voxel) const {
    const Vec3 spacing = voxel_size(finder_.grid_);
    Vec3 offset{};
    for (std::size_t world = 0; world < 3; ++world) {
      const std::size_t axis = finder_.upright_axes_[world];
      const auto upright = [&](double place) {
        return finder_.is_reversed_[world] ? static_cast<double>(finder_.size_[axis] - 1) - place : place;
      };
      offset[2 - world] = (upright(voxel[axis]) - std::round(upright(place_[axis]))) * spacing[axis];
    }
    return {norm(offset), offset[0], offset[1], offset[2]};
  }

  const LabelFinder& finder_;
  Vec3 point_;
  Vec3 place_;
  Voxel low_{}, high_{};
  /// Of the nearest voxel so far.
  std::optional<std::size_t> index_;
  Vec3 nearest_{};
  double distance_ = kLabelReach;
  /// The squared distance past which no voxel is tried.
  double bound_ = kLabelReach * kLabelReach;
};

LabelFinder::LabelFinder(const Image& labels, std::string_view name) : grid_(labels.grid) {
  validate_image(labels, 1, "a label image");
  world_to_voxel_ = inverse(grid_.voxel_to_world);
  const Mat3& linear = grid_.voxel_to_world.linear;
  const Mat3 unit = with_unit_columns(linear);
  // Gram and Schmidt's method makes its rows orthonormal.
  Mat3 frame = transposed(linear);
  std::array<bool, 3> is_taken{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    size_[axis] = static_cast<std::int64_t>(grid_.size[axis]);
    reach_[axis] = kLabelReach * norm(world_to_voxel_.linear[axis]) + 1e-6;
    for (std::size_t earlier = 0; earlier < axis; ++earlier) {
      factor_[earlier][axis] = dot(frame[earlier], frame[axis]);
      frame[axis] = frame[axis] - factor_[earlier][axis] * frame[earlier];
    }
    factor_[axis][axis] = norm(frame[axis]);
    frame[axis] = normalised(frame[axis]);

    upright_axes_[axis] =
        std::ranges::max({std::size_t{0}, std::size_t{1}, std::size_t{2}}, {},
                         [&](auto other) { return is_taken[other] ? -1 : std::abs(unit[axis][other]); });
    is_taken[upright_axes_[axis]] = true;
    is_reversed_[axis] = unit[axis][upright_axes_[axis]] < 0;
  }
  const auto [narrowest, widest] = std::minmax({factor_[0][0], factor_[1][1], factor_[2][2]});
  const double shear = norm({factor_[0][1], factor_[0][2], factor_[1][2]});
  has_plain_voxels_ =
      shear * widest < 1e-3 * narrowest * narrowest && norm(voxel_size(grid_)) < 2 * kLabelReach;
  read_labels(labels, name);
}

void LabelFinder::read_labels(const Image& image, std::string_view name) {
  const std::size_t voxels = grid_.voxel_count();
  labels_ = allocate_zeroed<std::uint16_t>(voxels);
  is_labelled_.resize(voxels / 64 + 2);
  std::vector<bool> is_present(kMaxConnectomeLabel + 1);
  const double tolerance = label_tolerance(image);
  std::array<double, 2048> values{};
  double run_value = 0;
  std::uint16_t label = 0;
  for (std::size_t first = 0; first < voxels; first += values.size()) {
    const auto some = std::span(values).first(std::min(values.size(), voxels - first));
    read_samples(image, first, some);
    for (std::size_t index = first; const double value : some) {
      if (value != run_value) is_present[label = label_of_value(run_value = value, tolerance, name)] = true;
      if (label != 0) {
        labels_[index] = label;
        is_labelled_[index / 64] |= std::uint64_t{1} << index % 64;
      }
      ++index;
    }
  }
  for (std::uint32_t each = 1; each <= kMaxConnectomeLabel; ++each) {
    if (is_present[each]) present_.push_back(each);
  }
  if (present_.empty()) throw file_error(name, "it holds no label but 0", "Check that it is the right image");
}

bool LabelFinder::is_in_grid(const Point& point) const {
  return nearest_voxel(grid_, world_to_voxel_ * to_vec3(point)).has_value();
}

void LabelFinder::prefetch(const Point& point) const {
  const std::size_t index = nearest_voxel(grid_, world_to_voxel_ * to_vec3(point)).value_or(0);
  __builtin_prefetch(&labels_[index]);
  __builtin_prefetch(&is_labelled_[index / 64]);
}

std::uint32_t LabelFinder::label_at(const Point& point) const {
  const Vec3 place = world_to_voxel_ * to_vec3(point);
  const std::optional<std::size_t> index = nearest_voxel(grid_, place);
  if (!has_plain_voxels_ || !index || (is_labelled_[*index / 64] >> *index % 64 & 1) == 0) return 0;
  const auto is_clear_of_faces = [](double along) { return std::abs(along - std::rint(along)) < 0.49; };
  return std::ranges::all_of(place, is_clear_of_faces) ? labels_[*index] : 0;
}

std::uint32_t LabelFinder::label_near(const Point& point, CpuBackend backend) const {
  if (const std::uint32_t own = backend == CpuBackend::simd ? label_at(point) : 0; own != 0) return own;
  Search search(*this, point);
  if (!search.meets_grid()) return 0;
  if (backend == CpuBackend::reference) {
    search.try_every_voxel();
  } else {
    search.try_near_rows();
  }
  return search.label();
}

}  // namespace tracta::mri
