#pragma once

#include <string_view>

#include "mri/connectome/label_finder.hpp"
#include "tracta/connectome.hpp"

namespace tracta::mri {

/// Refuses labels that lie nowhere near the fibres. `labels` is what the message calls them.
Connectome connect_labels(const FibreSource& source, const LabelFinder& finder, std::string_view labels,
                          const Execution& execution);

}  // namespace tracta::mri
