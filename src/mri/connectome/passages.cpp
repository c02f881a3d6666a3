#include "mri/connectome/passages.hpp"

#include "mri/volume/voxel_walk.hpp"

namespace tracta::mri {
namespace {

void add_passages_plainly(const Grid& grid, const Affine& world_to_voxel, std::span<const Point> fibre,
                          std::vector<Passage>& passages) {
  std::optional<std::size_t> last;
  for (std::size_t i = 1; i < fibre.size(); ++i) {
    const Vec3 from = world_to_voxel * to_vec3(fibre[i - 1]);
    const Vec3 step = world_to_voxel * to_vec3(fibre[i]) - from;
    cut_at_faces(grid, from, step, [&](std::optional<std::size_t> voxel, double share) {
      if (voxel && voxel != last) passages.push_back({{}, *voxel});
      if (voxel) passages.back().chord = passages.back().chord + share * step;
      last = voxel;
    });
  }
}

/// Follows a fibre from face to face. Its coordinates are from the grid's corner, so faces lie at whole
/// numbers.
class PassageWalk {
 public:
  PassageWalk(const Grid& grid, std::vector<Passage>& passages)
      : size_{static_cast<double>(grid.size[0]), static_cast<double>(grid.size[1]),
              static_cast<double>(grid.size[2])},
        strides_{1, static_cast<std::int64_t>(grid.size[0]),
                 static_cast<std::int64_t>(grid.size[0] * grid.size[1])},
        passages_(passages) {}

  void follow(const Affine& to_corner, std::span<const Point> fibre) {
    Vec3 from = to_corner * to_vec3(fibre[0]);
    bool was_inside = holds(from);
    if (was_inside) enter(from);
    for (const Point& point : fibre.subspan(1)) {
      const Vec3 to = to_corner * to_vec3(point);
      const bool is_inside = holds(to);
      if (was_inside && is_inside) {
        move(from, to);
      } else {
        cross_edge(from, to, was_inside, is_inside);
      }
      from = to;
      was_inside = is_inside;
    }
    if (was_inside) leave(from);
  }

 private:
  using Cell = std::array<std::int64_t, 3>;

  static Cell cell_of(const Vec3& place) {
    return {static_cast<std::int64_t>(place[0]), static_cast<std::int64_t>(place[1]),
            static_cast<std::int64_t>(place[2])};
  }

  bool holds(const Vec3& place) const {
    return place[0] >= 0 && place[0] < size_[0] && place[1] >= 0 && place[1] < size_[1] && place[2] >= 0 &&
           place[2] < size_[2];
  }

  void enter(const Vec3& place) {
    entry_ = place;
    cell_ = cell_of(place);
    voxel_ = cell_[0] + cell_[1] * strides_[1] + cell_[2] * strides_[2];
  }

  void leave(const Vec3& place) {
    passages_.push_back({place - entry_, static_cast<std::size_t>(voxel_)});
    entry_ = place;
  }

  /// Both ends are inside.
  void move(const Vec3& from, const Vec3& to) {
    const Cell last = cell_of(to);
    const std::int64_t faces =
        std::abs(last[0] - cell_[0]) + std::abs(last[1] - cell_[1]) + std::abs(last[2] - cell_[2]);
    const Vec3 step = to - from;
    for (std::int64_t face = 0; face < faces; ++face) {
      Vec3 shares{};
      for (std::size_t axis = 0; axis < 3; ++axis) {
        // An axis that has arrived gets a share above 1, without a branch that could not be foreseen.
        const auto arrived = static_cast<double>(last[axis] == cell_[axis]);
        const auto next = static_cast<double>(cell_[axis] + static_cast<int>(last[axis] > cell_[axis]));
        shares[axis] = (std::abs(next - from[axis]) + 4 * arrived) / (std::abs(step[axis]) + arrived);
      }
      const auto sooner = static_cast<std::size_t>(shares[1] < shares[0]);
      const std::size_t axis = shares[2] < shares[sooner] ? 2 : sooner;
      leave(from + shares[axis] * step);
      const std::int64_t way = last[axis] > cell_[axis] ? 1 : -1;
      cell_[axis] += way;
      voxel_ += way * strides_[axis];
    }
  }

  void cross_edge(const Vec3& from, const Vec3& to, bool was_inside, bool is_inside) {
    const Vec3 step = to - from;
    const auto part = is_finite(step) ? part_in_box({{}, size_}, from, step) : std::nullopt;
    if (!part) {
      if (was_inside) leave(from);
      if (is_inside) enter(to);
      return;
    }
    const auto inside_at = [&](double share) {
      Vec3 place = from + share * step;
      for (std::size_t axis = 0; axis < 3; ++axis)
        place[axis] = std::clamp(place[axis], 0.0, size_[axis] - 1e-9);
      return place;
    };
    const Vec3 first = was_inside ? from : inside_at((*part)[0]);
    const Vec3 last = is_inside ? to : inside_at((*part)[1]);
    if (!was_inside) enter(first);
    move(first, last);
    if (!is_inside) leave(last);
  }

  Vec3 size_;
  Cell strides_;
  std::vector<Passage>& passages_;
  Vec3 entry_{};
  Cell cell_{};
  std::int64_t voxel_ = 0;
};

}  // namespace

void add_passages(const Grid& grid, const Affine& world_to_voxel, std::span<const Point> fibre,
                  CpuBackend backend, std::vector<Passage>& passages) {
  if (fibre.size() < 2) return;
  if (backend == CpuBackend::reference) return add_passages_plainly(grid, world_to_voxel, fibre, passages);
  PassageWalk(grid, passages)
      .follow({world_to_voxel.linear, world_to_voxel.offset + Vec3{0.5, 0.5, 0.5}}, fibre);
}

}  // namespace tracta::mri
