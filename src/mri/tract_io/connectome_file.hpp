#pragma once

#include "base/core/output_file.hpp"
#include "tracta/connectome.hpp"

namespace tracta::mri {

/// A symmetric matrix as CSV without a header. Row i is that of label i + 1, up to the highest label.
void write_connectome(OutputFile& file, const Connectome& connectome, const Execution& execution);

}  // namespace tracta::mri
