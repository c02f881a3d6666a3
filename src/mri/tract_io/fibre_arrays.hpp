// Reads fibres whose points, ends and data lie in separate arrays, as in .trx, .vtk and .vtp.
#pragma once

#include <optional>
#include <vector>

#include "mri/tract_io/fibre_file.hpp"
#include "mri/tract_io/stored_numbers.hpp"

namespace tracta::mri {

struct FibreArrays {
  /// How `lines` tells the fibres apart.
  enum class Lines {
    /// Where each starts, and perhaps then where the last ends.
    starts,
    ends,
    /// Each fibre's number of points, and then their rows.
    counted,
  };

  std::uint64_t fibres = 0;
  StoredArray points;
  StoredArray lines;
  Lines form = Lines::starts;
  /// The rows of `points` that the fibres visit. Without it they visit each in turn.
  std::optional<StoredArray> connectivity;
  /// One for each field of the header. That of a group lists its members.
  std::vector<StoredArray> fields;
  /// The row of data that belongs to the first fibre.
  std::uint64_t first_fibre_row = 0;
  /// Whether x and y grow to the left and the back.
  bool is_lps = false;
};

/// Reads the pieces one after another. An array is streamed for as long as its rows are wanted in
/// order, and held in memory from then on.
std::unique_ptr<FibreReader> read_fibre_arrays(const Path& path, FibreHeader header,
                                               std::vector<FibreArrays> pieces);

}  // namespace tracta::mri
