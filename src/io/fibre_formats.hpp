// Each fibre format's reader and writer, and what they share. Others use io/fibre_file.hpp.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "io/fibre_file.hpp"

namespace tracta {

std::unique_ptr<FibreReader> open_tck(const Path& path, const Execution& execution);

std::unique_ptr<FibreWriter> make_tck_writer(OutputFile& file, const FibreHeader& header,
                                             const Execution& execution);

/// A batch of this many points stays in a core's cache from reading to writing.
inline constexpr std::size_t kBatchPoints = 16'384;

inline bool is_full(const FibreBatch& batch) { return batch.points.size() + batch.size() >= kBatchPoints; }

/// Refuses a fibre that is past the limit.
void check_fibre_points(const Path& path, std::uint64_t points);

Error non_finite_point_error(const Path& path);

/// `why` completes "it is left out, since ...".
void warn_of_lost_field(const Execution& execution, const Path& output, const FibreField& field,
                        std::string_view why);

}  // namespace tracta
