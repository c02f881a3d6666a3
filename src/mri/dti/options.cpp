#include "mri/dti/options.hpp"

namespace tracta::mri {
namespace {

constexpr std::array kFitOptions{
    option_for<FitOptions, &FitOptions::method>(
        {"method",
         "M",
         "Least squares: plain, weighted as in DIPY, or reweighted as in MRtrix3",
         "the method",
         {},
         kFitMethodNames}),
    option_for<FitOptions, &FitOptions::max_b>(
        {"bmax", "B", "Leave out the volumes with a higher b, in s/mm²", "the highest b", kPositive}),
};

}  // namespace

OptionTable<FitOptions> fit_option_table() { return kFitOptions; }

}  // namespace tracta::mri
