// A paragraph of methods that can be pasted into a paper, and its references.
#pragma once

#include <string_view>
#include <vector>

#include "mri/preprocess/steps.hpp"
#include "mri/report/scan_report.hpp"

namespace tracta::mri {

struct Method {
  std::string_view sentence;
  std::vector<std::string_view> references;
};

/// Of the steps that ran.
std::vector<Method> cleaning_methods(const PerStep<StepOutcome>& steps);

enum class Analysis { tensors, kurtosis, csd, msmt, tensor_fibres, weighed_fibres, bundles, connectome };
Method method_of(Analysis analysis);

Section methods_section(const std::vector<Method>& methods);

}  // namespace tracta::mri
