// The text files of fibres' weights that tcksift2 writes and MRtrix3's -tck_weights_in reads.
#pragma once

#include <span>

#include "base/core/output_file.hpp"
#include "mri/tracts/weights.hpp"

namespace tracta::mri {

/// All the file's numbers in order, whether they stand in a row or in a column. There may be none.
GivenWeights read_weights(const Path& path);

/// One row, under the notes as comments. Commas part it in a .csv file, tabs in a .tsv, and else blanks.
void write_weights(OutputFile& file, std::span<const double> weights, const WeightNotes& notes = {});

}  // namespace tracta::mri
