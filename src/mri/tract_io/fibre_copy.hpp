// Copying fibres, with their data, from readers to one writer.
#pragma once

#include <cstdint>
#include <span>

#include "base/core/progress.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/tracts/selection.hpp"
#include "mri/tracts/weights.hpp"

namespace tracta::mri {

/// Keeps the data that both hold, the groups of either, and the first grid.
void merge_header(FibreHeader& merged, const FibreHeader& next, const Execution& execution);

void warn_of_unread(const Path& path, const FibreHeader& header, const Execution& execution);

/// The weights of one file's fibres, and those of the fibres that were written.
struct CarriedWeights {
  GivenWeights given;
  /// What a message calls the file.
  std::string fibres;
  std::vector<double> kept;
  WeightNotes kept_notes{given.notes.mu};
};

/// `fields` are the writer's. A null selection keeps every fibre. Returns how many fibres it read.
std::uint64_t copy_file(FibreReader& reader, FibreWriter& writer, std::span<const FibreField> fields,
                        const FibreSelection* selection, Progress& progress, unsigned workers,
                        CarriedWeights* weights = nullptr);

}  // namespace tracta::mri
