// From fibres to their weights, and to a connectome.
#pragma once

#include <string_view>

#include "mri/pipeline/inputs.hpp"
#include "mri/tracts/weights.hpp"
#include "tracta/connectome.hpp"

namespace tracta::mri {

GivenWeights load_weights(const Path& path, Job& job);

/// `fibres` is what messages call the source.
Weighting run_weighing(const FibreSource& source, std::string_view fibres, const ImageHeader& fod, Job& job);
Weighting run_weighing(const FibreSource& source, std::string_view fibres, Image fod,
                       std::string_view fod_name, const Job& job);
Summary weighing_summary(const Weighting& weighting);

/// Its strengths are sums of weights where the source's batches have them.
Connectome run_connectome(const FibreSource& source, const ImageHeader& labels, Job& job);
Summary connectome_summary(const Connectome& connectome);

}  // namespace tracta::mri
