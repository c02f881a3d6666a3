// Each fibre format's reader and writer, and what they share. Others use mri/tract_io/fibre_file.hpp.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "mri/tract_io/fibre_file.hpp"

namespace tracta::mri {

using OpenFibres = std::unique_ptr<FibreReader>(const Path& path, const Execution& execution);
using OpenPlacedFibres = std::unique_ptr<FibreReader>(const Path& path, const Execution& execution,
                                                      const FibrePlacement& placement);
using MakeFibreWriter = std::unique_ptr<FibreWriter>(OutputFile& file, const FibreHeader& header,
                                                     const Execution& execution);

OpenFibres open_tck, open_trx, open_dat;
OpenPlacedFibres open_trk, open_vtk, open_vtp;
MakeFibreWriter make_tck_writer, make_trk_writer, make_trx_writer, make_vtk_writer, make_vtp_writer,
    make_dat_writer;

/// A batch of this many points stays in a core's cache from reading to writing.
inline constexpr std::size_t kBatchPoints = 16'384;

inline bool is_full(const FibreBatch& batch) { return batch.points.size() + batch.size() >= kBatchPoints; }

/// Refuses a fibre that is past the limit.
void check_fibre_points(const Path& path, std::uint64_t points);

/// Refuses a header with more fields than the limit.
void check_field_count(const Path& path, std::size_t fields);

/// How many points come before the first that is not finite.
std::size_t count_finite(std::span<const Point> points);
Error non_finite_point_error(const Path& path);
Error wrong_format_error(const Path& path);

/// Whether the points of a VTK file are LPS. `stated` is the file's own word for its space, and may be empty.
/// Sets the header's `states_axes`.
bool is_lps_vtk(const Path& path, std::string_view stated, std::optional<VtkSpace> given, FibreHeader& header,
                const Execution& execution);

/// For formats that must record a grid: the header's, or with a warning one that holds any head.
Grid grid_to_record(const FibreHeader& header, const Path& output, const Execution& execution);

/// `why` completes "they are left out, since ...".
void warn_of_lost_field(const Execution& execution, const Path& output, const FibreField& field,
                        std::string_view why);

/// The fields under distinct, printable names that a format can hold. Warns of each new name.
std::vector<FibreField> with_storable_names(std::vector<FibreField> fields, std::string_view forbidden_bytes,
                                            const std::function<std::size_t(const FibreField&)>& max_bytes,
                                            const Path& output, const Execution& execution);

inline std::size_t any_name_length(const FibreField& /*field*/) { return 200; }

/// Slicer colours fibres by the array that a VTK file marks as its tensors.
inline bool holds_tensors(const FibreField& field) { return field.on_points && field.width == 9; }

}  // namespace tracta::mri
