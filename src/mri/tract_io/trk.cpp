// TrackVis: a header of 1000 bytes, then counted points in millimetres from the first voxel's corner.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_order.hpp"
#include "base/io/byte_reader.hpp"
#include "base/math/algebra.hpp"
#include "mri/tract_io/fibre_formats.hpp"
#include "mri/tract_io/fibre_properties.hpp"
#include "mri/tract_io/gzipped_fibres.hpp"
#include "mri/tract_io/stored_numbers.hpp"
#include "mri/tract_io/trk_axes.hpp"
#include "mri/volume/limits.hpp"

namespace tracta::mri {
namespace {

/// Where each part of the header lies.
namespace trk {
constexpr std::size_t kDimensions = 6;
constexpr std::size_t kVoxelSize = 12;
constexpr std::size_t kScalars = 36;
constexpr std::size_t kProperties = 238;
constexpr std::size_t kVoxelToWorld = 440;
constexpr std::size_t kReserved = 504;
constexpr std::size_t kReservedBytes = 444;
constexpr std::size_t kVoxelOrder = 948;
constexpr std::size_t kCount = 988;
constexpr std::size_t kVersion = 992;
constexpr std::size_t kHeaderSize = 996;
constexpr std::int32_t kHeaderBytes = 1000;
/// The counts of scalars and of properties are each followed by this many names of this many bytes.
constexpr std::size_t kNames = 10;
constexpr std::size_t kNameBytes = 20;
}  // namespace trk

/// The reserved bytes hold our name for properties and then a line for each, as far as there is room.
std::string trk_reserved_text(const FibreProperties& properties) {
  std::vector<std::string> lines = property_lines(properties);
  if (lines.empty()) return "";
  const auto marks_shard = [](std::string_view line) {
    const std::string_view key = line.substr(0, line.find(':'));
    return key == kShardProperty || key == kRunProperty;
  };
  std::size_t room = trk::kReservedBytes - kPropertiesName.size() - 1;
  // Those that mark a shard claim their room first.
  for (const bool is_first_round : {true, false}) {
    for (std::string& line : lines) {
      if (line.empty() || marks_shard(line) != is_first_round) continue;
      if (line.size() < room) {
        room -= line.size() + 1;
      } else {
        line.clear();
      }
    }
  }
  std::erase(lines, "");
  return fmt::format("{}\n{}", kPropertiesName, fmt::join(lines, "\n"));
}

class TrkReader final : public FibreReader {
 public:
  TrkReader(const Path& path, const Execution& execution, const FibrePlacement& placement)
      : execution_(execution), input_(open_unpacking(path)) {
    if (!input_.peek(5).starts_with("TRACK")) throw wrong_format_error(path);
    bytes_ = input_.take(trk::kHeaderBytes);
    format_.big_endian = number<std::int32_t>(trk::kHeaderSize) != trk::kHeaderBytes;
    const auto version = number<std::int32_t>(trk::kVersion);
    const auto count = number<std::int32_t>(trk::kCount);
    if (number<std::int32_t>(trk::kHeaderSize) != trk::kHeaderBytes || version < 1 || version > 3 ||
        count < 0) {
      throw damaged_file_error(path, "its header has a wrong size, version or count");
    }
    header_.format = "TrackVis .trk";
    if (count > 0) header_.count = count;
    read_geometry(version, placement);
    scalars_ = read_fields(trk::kScalars, true);
    properties_ = read_fields(trk::kProperties, false);
    const std::string_view reserved =
        split(std::string_view(bytes_).substr(trk::kReserved, trk::kReservedBytes), '\0')[0];
    if (!reserved.starts_with(kPropertiesName)) return;
    for (const std::string_view line : split(reserved, '\n')) add_property_line(header_.properties, line);
  }

 private:
  template <class Number>
  Number number(std::size_t offset, std::size_t index = 0) const {
    return load_number<Number>(&bytes_[offset + index * sizeof(Number)], format_.big_endian);
  }

  void warn_that(std::string_view text) const {
    warn(execution_, fmt::format("{}: {}", input_.path().string(), text));
  }

  std::string read_voxel_order() const {
    std::string order = lower_case(bytes_.substr(trk::kVoxelOrder, 3));
    if (order[0] == '\0') {
      warn_that("it gives no voxel order, so TrackVis's own, LPS, is assumed.");
      return "lps";
    }
    const std::array axes{world_axis_of(order[0]), world_axis_of(order[1]), world_axis_of(order[2])};
    if (!std::ranges::is_permutation(axes, std::array<std::size_t, 3>{0, 1, 2})) {
      throw damaged_file_error(input_.path(),
                               fmt::format("its voxel order {} names no three axes", excerpt(order)));
    }
    return order;
  }

  /// `stored` has only the sizes of the grid and of its voxels.
  const Grid& grid_of_its_scan(const Grid& stored, const std::optional<Grid>& reference) const {
    if (!reference) {
      throw file_error(input_.path(), "it records no vox_to_ras matrix, so nothing says where its fibres lie",
                       "Convert it with `tracta tracts convert --reference IMAGE`, where IMAGE is the scan "
                       "in which they were tracked");
    }
    const Vec3 sides = voxel_size(stored);
    if (reference->size != stored.size || norm(voxel_size(*reference) - sides) > 0.01 * norm(sides)) {
      throw file_error(
          input_.path(),
          fmt::format(
              "it records no vox_to_ras matrix, and its {} voxels of {:.3g} mm are not the reference's",
              fmt::join(stored.size, " x "), fmt::join(sides, " x ")),
          "Give the scan in which its fibres were tracked as --reference");
    }
    return *reference;
  }

  void read_geometry(int version, const FibrePlacement& placement) {
    Grid grid;
    Vec3 sides{};
    const bool has_matrix = version > 1 && number<float>(trk::kVoxelToWorld, 15) != 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      grid.size[axis] = std::max<std::int16_t>(number<std::int16_t>(trk::kDimensions, axis), 0);
      sides[axis] = number<float>(trk::kVoxelSize, axis);
      grid.voxel_to_world.linear[axis][axis] = sides[axis];
      if (!has_matrix) continue;
      const auto entry = [&](std::size_t column) {
        return number<float>(trk::kVoxelToWorld, 4 * axis + column);
      };
      grid.voxel_to_world.linear[axis] = {entry(0), entry(1), entry(2)};
      grid.voxel_to_world.offset[axis] = entry(3);
    }
    if (!is_finite(sides) || std::ranges::min(sides) <= 0 || !is_invertible(grid.voxel_to_world)) {
      throw damaged_file_error(input_.path(), "its voxel size or its vox_to_ras matrix is not usable");
    }
    header_.states_axes = has_matrix;
    if (!has_matrix && placement.vtk_space != VtkSpace::any) grid = grid_of_its_scan(grid, placement.grid);
    const Mat3& linear = grid.voxel_to_world.linear;
    const std::string stored = read_voxel_order();
    const std::string order = voxel_order_of(linear);
    if (stored != order && voxel_order_fit(linear, stored) > voxel_order_fit(linear, order) - 0.2) {
      warn_that(
          "its grid is so tilted that tools disagree on its voxel order. It is read as nibabel reads it; "
          "check that its fibres lie on the scan.");
    }
    to_world_ =
        grid.voxel_to_world * reorientation(stored, order, grid.size) * corner_millimetres_to_voxel(sides);
    if (has_matrix && grid.voxel_count() > 0) header_.grid = grid;
  }

  /// Returns how many numbers the fields take.
  std::size_t read_fields(std::size_t offset, bool on_points) {
    const auto total = number<std::int16_t>(offset);
    if (total < 0) throw damaged_file_error(input_.path(), "its header has a negative count");
    auto left = static_cast<std::size_t>(total);
    for (std::size_t i = 0; i < trk::kNames && left > 0; ++i) {
      // nibabel puts a field's width after its name and a zero byte.
      const auto parts =
          split(std::string_view(bytes_).substr(offset + 2 + i * trk::kNameBytes, trk::kNameBytes), '\0');
      if (parts[0].empty()) continue;
      const std::int64_t width = parts.size() > 1 ? parse_integer(parts[1]).value_or(1) : 1;
      if (width < 1 || std::cmp_greater(width, left)) {
        throw damaged_file_error(input_.path(), "its header names more data than it counts");
      }
      header_.fields.push_back(
          {std::string(parts[0]), static_cast<std::size_t>(width), SampleType::float32, on_points});
      left -= static_cast<std::size_t>(width);
    }
    if (left > 0)
      header_.fields.push_back({on_points ? "scalars" : "properties", left, SampleType::float32, on_points});
    return static_cast<std::size_t>(total);
  }

  void fill(FibreBatch& batch, FieldValues* values) override {
    while (!is_full(batch) && !input_.peek(1).empty()) {
      read_fibre(batch, values);
      ++fibres_;
    }
    if (count_finite(batch.points) < batch.points.size()) throw non_finite_point_error(input_.path());
    if (batch.size() > 0 || !header_.count) return;
    if (fibres_ < *header_.count) throw early_end_error(input_.path());
    if (fibres_ > *header_.count) {
      warn_that(fmt::format("its header counts {} fibres, but it holds {}.", *header_.count, fibres_));
    }
  }

  void read_fibre(FibreBatch& batch, FieldValues* values) {
    const std::size_t points = input_.take_number<std::uint32_t>(format_.big_endian);
    check_fibre_points(input_.path(), points);
    const std::size_t stride = 3 + scalars_;
    const std::size_t count = points * stride + properties_;
    if (input_.peek(count * sizeof(float)).size() < count * sizeof(float))
      throw early_end_error(input_.path());
    record_.resize(count);
    read_numbers<float>(input_, format_, record_);
    batch.points.resize(batch.points.size() + points);
    const std::span<Point> fibre = std::span(batch.points).last(points);
    for (std::size_t i = 0; i < points; ++i) {
      const float* stored = &record_[i * stride];
      fibre[i] = to_point(to_world_ * Vec3{stored[0], stored[1], stored[2]});
    }
    batch.end_fibre();
    if (values == nullptr) return;
    const float* next = record_.data();
    const auto take_fields = [&](bool on_points) {
      for (std::size_t i = 0; i < header_.fields.size(); ++i) {
        if (header_.fields[i].on_points != on_points) continue;
        (*values)[i].insert((*values)[i].end(), next, next + header_.fields[i].width);
        next += header_.fields[i].width;
      }
    };
    for (std::size_t i = 0; i < points; ++i) {
      next += 3;
      take_fields(true);
    }
    take_fields(false);
  }

  const Execution& execution_;
  ByteReader input_;
  std::string bytes_;
  NumberFormat format_;
  Affine to_world_;
  std::size_t scalars_ = 0;
  std::size_t properties_ = 0;
  std::uint64_t fibres_ = 0;
  std::vector<float> record_;
};

std::string trk_width_suffix(const FibreField& field) {
  return field.width > 1 ? '\0' + std::to_string(field.width) : "";
}

class TrkWriter final : public FibreWriter {
 public:
  TrkWriter(OutputFile& file, const FibreHeader& header, const Execution& execution)
      : file_(file), execution_(execution) {
    std::string bytes = "TRACK";
    bytes.resize(trk::kHeaderBytes);
    describe_grid(grid_to_record(header, file.destination(), execution), bytes);
    const auto room = [](const FibreField& field) {
      return trk::kNameBytes - std::min<std::size_t>(trk_width_suffix(field).size(), 6);
    };
    fields_ = with_storable_names(header.fields, "", room, file.destination(), execution);
    scalars_ = describe_fields(true, &bytes[trk::kScalars]);
    properties_ = describe_fields(false, &bytes[trk::kProperties]);
    std::ranges::copy(trk_reserved_text(header.properties), &bytes[trk::kReserved]);
    store_number<std::int32_t>(&bytes[trk::kVersion], 2);
    store_number(&bytes[trk::kHeaderSize], trk::kHeaderBytes);
    file_.write(bytes);
  }

  void finish() override {
    // A count of 0 tells readers to go on to the end of the file.
    const std::int32_t count =
        std::in_range<std::int32_t>(fibres()) ? static_cast<std::int32_t>(fibres()) : 0;
    file_.write_at(trk::kCount, std::as_bytes(std::span(&count, 1)));
  }

 private:
  /// Some of the fields, and the numbers that they take together.
  struct Selection {
    std::vector<std::size_t> fields;
    std::size_t width = 0;
  };

  void describe_grid(Grid grid, std::string& bytes) {
    // Points are placed by the geometry as readers will see it, which is rounded to float.
    const auto store = [&](std::size_t offset, double& value) {
      store_number(&bytes[offset], static_cast<float>(value));
      value = load_number<float>(&bytes[offset]);
    };
    const std::string order = voxel_order_of(grid.voxel_to_world.linear);
    grid.voxel_to_world.linear = with_clear_voxel_order(grid.voxel_to_world.linear, order);
    Vec3 sides = voxel_size(grid);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      store_number(&bytes[trk::kDimensions + 2 * axis],
                   static_cast<std::int16_t>(std::min(grid.size[axis], kMaxAxisVoxels)));
      store(trk::kVoxelSize + 4 * axis, sides[axis]);
      const std::size_t row = trk::kVoxelToWorld + 16 * axis;
      for (std::size_t column = 0; column < 3; ++column)
        store(row + 4 * column, grid.voxel_to_world.linear[axis][column]);
      store(row + 12, grid.voxel_to_world.offset[axis]);
    }
    store_number(&bytes[trk::kVoxelToWorld + 60], 1.0F);
    std::ranges::transform(order, &bytes[trk::kVoxelOrder],
                           [](char code) { return static_cast<char>(code - 'a' + 'A'); });
    to_stored_ = inverse(grid.voxel_to_world * corner_millimetres_to_voxel(sides));
  }

  Selection describe_fields(bool on_points, char* bytes) const {
    Selection kept;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const FibreField& field = fields_[i];
      if (field.on_points != on_points) continue;
      if (kept.fields.size() == trk::kNames || !std::in_range<std::int16_t>(kept.width + field.width)) {
        warn_of_lost_field(execution_, file_.destination(), field, ".trk has no room for more");
        continue;
      }
      std::ranges::copy(field.name + trk_width_suffix(field),
                        bytes + 2 + kept.fields.size() * trk::kNameBytes);
      kept.fields.push_back(i);
      kept.width += field.width;
    }
    store_number(bytes, static_cast<std::int16_t>(kept.width));
    return kept;
  }

  float* put_fields(const Selection& selection, const FieldValues& values, std::size_t row, float* next) {
    for (const std::size_t i : selection.fields) {
      const FibreField& field = fields_[i];
      for (const double value : std::span(values.at(i)).subspan(row * field.width, field.width)) {
        *next = static_cast<float>(value);
        if (field.type != SampleType::float32 && *next != value && !std::isnan(value)) warn_of_rounding(i);
        ++next;
      }
    }
    return next;
  }

  void warn_of_rounding(std::size_t field) {
    fields_[field].type = SampleType::float32;
    warn(execution_, fmt::format("{}: the data {} are rounded, since .trk holds only float32.",
                                 file_.destination().string(), excerpt(fields_[field].name)));
  }

  void append(const FibreBatch& batch, const FieldValues& values) override {
    records_.resize(batch.points.size() * (3 + scalars_.width) + batch.size() * (1 + properties_.width));
    float* next = records_.data();
    const Affine to_stored = to_stored_;
    for (std::size_t fibre = 0; fibre < batch.size(); ++fibre) {
      store_number(reinterpret_cast<char*>(next++), static_cast<std::int32_t>(batch.fibre(fibre).size()));
      for (std::size_t point = batch.offsets[fibre]; point < batch.offsets[fibre + 1]; ++point) {
        for (const double coordinate : to_stored* to_vec3(batch.points[point]))
          *next++ = static_cast<float>(coordinate);
        if (scalars_.width > 0) next = put_fields(scalars_, values, point, next);
      }
      next = put_fields(properties_, values, fibre, next);
    }
    file_.write(std::as_bytes(std::span(records_)));
  }

  OutputFile& file_;
  Execution execution_;
  Affine to_stored_;
  std::vector<FibreField> fields_;
  Selection scalars_;
  Selection properties_;
  std::vector<float> records_;
};

}  // namespace

std::unique_ptr<FibreReader> open_trk(const Path& path, const Execution& execution,
                                      const FibrePlacement& placement) {
  return std::make_unique<TrkReader>(path, execution, placement);
}

std::unique_ptr<FibreWriter> make_trk_writer(OutputFile& file, const FibreHeader& header,
                                             const Execution& execution) {
  return std::make_unique<TrkWriter>(file, header, execution);
}

}  // namespace tracta::mri
