#pragma once

#include "tracta/fod.hpp"

namespace tracta::mri {

/// What a mask that is too small for a response leads to.
enum class SmallMask { refused, served_by_brain };

struct FoundResponses {
  /// Cut down to what the method takes.
  std::vector<Response> responses;
  /// Where they were estimated, if the mask held only a part of the brain. Otherwise null.
  std::shared_ptr<const Mask> brain;
};

/// Those that `fit_fods` would use: the given ones, or else estimates.
FoundResponses responses_for(const Dwi& dwi, const FodOptions& options, const Execution& execution,
                             SmallMask small_mask = SmallMask::refused);

}  // namespace tracta::mri
