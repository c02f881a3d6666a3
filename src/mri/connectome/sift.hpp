#pragma once

#include <string_view>

#include "mri/connectome/lobe_lengths.hpp"
#include "tracta/connectome.hpp"

namespace tracta::mri {

/// Refuses fibres that hardly meet the lobes, and warns of others that SIFT2 does not suit. `fibres` and
/// `fod` are what the messages call them.
void check_overlap(const LobeLengths& lengths, std::span<const Lobe> lobes, std::string_view fibres,
                   std::string_view fod, const Execution& execution);

/// With the settings of `tcksift2`. Some fibre must meet a lobe.
Weighting fit_weights(const LobeLengths& lengths, std::span<const Lobe> lobes, const Host& host);

}  // namespace tracta::mri
