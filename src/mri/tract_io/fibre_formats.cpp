#include "mri/tract_io/fibre_formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/utf8.hpp"
#include "mri/volume/limits.hpp"

namespace tracta::mri {
namespace {

/// At most that many bytes of valid UTF-8.
std::string whole_characters(const std::string& text, std::size_t max_bytes) {
  return valid_utf8(text.substr(0, max_bytes), BadBytes::drop);
}

}  // namespace

void check_fibre_points(const Path& path, std::uint64_t points) {
  if (points <= kMaxFibrePoints) return;
  throw file_error(path, fmt::format("a fibre has more than the limit of {} points", kMaxFibrePoints),
                   "Check that the file is whole, or resample its fibres");
}

void check_field_count(const Path& path, std::size_t fields) {
  if (fields <= kMaxFibreFields) return;
  throw file_error(path, fmt::format("it has more than the limit of {} arrays", kMaxFibreFields),
                   "Save it with fewer");
}

Error non_finite_point_error(const Path& path) {
  return damaged_file_error(path, "a point has a coordinate that is not a finite number");
}

Error wrong_format_error(const Path& path) {
  return file_error(path, "its content is not of the format that its name gives",
                    "Check its extension, which ends in .gz if it is gzipped");
}

bool is_lps_vtk(const Path& path, std::string_view stated, std::optional<VtkSpace> given, FibreHeader& header,
                const Execution& execution) {
  const auto* const name = std::ranges::find(kVtkSpaceNames, lower_case(stated));
  header.states_axes = name != kVtkSpaceNames.end();
  if (!header.states_axes) {
    if (given) return given == VtkSpace::lps;
    throw file_error(
        path,
        "it does not say whether its points are RAS or LPS, and a wrong guess would turn the fibres round",
        "Add --vtk-space ras, as for Slicer's fibre bundles, or --vtk-space lps, as for ITK and MITK");
  }
  const auto space = static_cast<VtkSpace>(name - kVtkSpaceNames.begin());
  if (given && given != space && given != VtkSpace::any)
    warn(execution,
         fmt::format("{}: it says that it is {}, so --vtk-space is not used.", path.string(), *name));
  return space == VtkSpace::lps;
}

Grid grid_to_record(const FibreHeader& header, const Path& output, const Execution& execution) {
  if (header.grid) return *header.grid;
  warn(execution,
       fmt::format("{}: this format records an image's grid, and none is known. The points are right, "
                   "but TrackVis and DIPY want the scan's grid: give it with --reference.",
                   output.string()));
  return {.size = {512, 512, 512}, .voxel_to_world = {.offset = {-255.5, -255.5, -255.5}}};
}

void warn_of_lost_field(const Execution& execution, const Path& output, const FibreField& field,
                        std::string_view why) {
  warn(execution,
       fmt::format("{}: the data {} on {} are left out, since {}. A .trx or .vtp file keeps them.",
                   output.string(), excerpt(field.name), field.on_points ? "points" : "fibres", why));
}

std::vector<FibreField> with_storable_names(std::vector<FibreField> fields, std::string_view forbidden_bytes,
                                            const std::function<std::size_t(const FibreField&)>& max_bytes,
                                            const Path& output, const Execution& execution) {
  const auto is_forbidden = [&](char byte) {
    return static_cast<unsigned char>(byte) < ' ' || forbidden_bytes.find(byte) != std::string_view::npos;
  };
  std::set<std::pair<bool, std::string>> taken;
  std::size_t copies = 1;
  for (FibreField& field : fields) {
    std::string stem = whole_characters(field.name, max_bytes(field));
    std::ranges::replace_if(stem, is_forbidden, '_');
    if (stem.empty()) stem = "data";
    std::string name = stem;
    while (!taken.emplace(field.on_points, name).second) {
      const std::string suffix = fmt::format("_{}", ++copies);
      name = whole_characters(stem, max_bytes(field) - suffix.size()) + suffix;
    }
    if (name == field.name) continue;
    warn(execution,
         fmt::format("{}: the data {} are named {} there, since the format cannot hold their name.",
                     output.string(), excerpt(field.name), excerpt(name)));
    field.name = name;
  }
  return fields;
}

}  // namespace tracta::mri
