#include "mri/report/methods_section.hpp"

#include <fmt/core.h>

#include <array>

namespace tracta::mri {
namespace {

const PerStep<Method>& step_methods() {
  static const PerStep<Method> methods{{{
      {"Noise was reduced by optimal shrinkage of the singular values of overlapping patches (Gavish and "
       "Donoho, 2017), with a "
       "noise level taken from the residuals of a spherical harmonic fit to each shell and corrected for the "
       "magnitude (Koay and Basser, 2006).",
       {"Gavish M, Donoho DL. Optimal shrinkage of singular values. IEEE Trans Inf Theory 2017;63:2137–2152.",
        "Koay CG, Basser PJ. Analytically exact correction scheme for signal extraction from noisy magnitude "
        "MR signals. J Magn Reson 2006;179:317–322."}},
      {"Gibbs ringing was removed within the acquired slices by local subvoxel shifts (Kellner et al., "
       "2016).",
       {"Kellner E, Dhital B, Kiselev VG, Reisert M. Gibbs-ringing artifact removal based on local "
        "subvoxel-shifts. Magn Reson Med 2016;76:1574–1581."}},
      {"The off-resonance field was estimated from two unweighted images of opposite phase encoding "
       "(Ruthotto et al., 2012), and "
       "its distortion was undone with Jacobian modulation.",
       {"Ruthotto L, Kugel H, Olesch J, et al. Diffeomorphic susceptibility artifact correction of "
        "diffusion-weighted magnetic resonance images. Phys Med Biol 2012;57:5715–5731."}},
      {"Head motion and linear eddy-current distortions were estimated by aligning each volume with the "
       "average of its shell's mean and its Gaussian-process prediction "
       "(after Andersson and Sotiropoulos, 2016), and each shell with the first unweighted volume by mutual "
       "information. Slices with "
       "signal dropout were replaced by their predictions (after Andersson et al., 2016). The volumes were "
       "resampled once, by cubic "
       "B-splines, and the gradient directions were rotated with the head (Leemans and Jones, 2009).",
       {"Andersson JLR, Sotiropoulos SN. An integrated approach to correction for off-resonance effects and "
        "subject movement in diffusion MR imaging. NeuroImage 2016;125:1063–1078.",
        "Andersson JLR, Graham MS, Zsoldos E, Sotiropoulos SN. Incorporating outlier detection and "
        "replacement into a non-parametric framework for movement and distortion correction of diffusion MR "
        "images. NeuroImage 2016;141:556–572.",
        "Leemans A, Jones DK. The B-matrix must be rotated when correcting for subject motion in DTI data. "
        "Magn Reson Med 2009;61:1336–1349."}},
      {"All volumes were divided by one bias field, estimated from the mean unweighted image by the N4 "
       "method (Tustison et al., 2010).",
       {"Tustison NJ, Avants BB, Cook PA, et al. N4ITK: improved N3 bias correction. IEEE Trans Med Imaging "
        "2010;29:1310–1320."}},
  }}};
  return methods;
}

}  // namespace

std::vector<Method> cleaning_methods(const PerStep<StepOutcome>& steps) {
  std::vector<Method> methods;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    if (steps[step].has_run) methods.push_back(step_methods()[step]);
  }
  return methods;
}

Method method_of(Analysis analysis) {
  static const std::array<Method, 8> methods{{
      {"Tensors were fitted by iteratively weighted least squares (Veraart et al., 2013).",
       {"Veraart J, Sijbers J, Sunaert S, Leemans A, Jeurissen B. Weighted linear least squares estimation "
        "of diffusion MRI parameters. NeuroImage 2013;81:335–346."}},
      {"The kurtosis model was fitted apart from the tensors (Jensen et al., 2005).",
       {"Jensen JH, Helpern JA, Ramani A, Lu H, Kaczynski K. Diffusional kurtosis imaging. Magn Reson Med "
        "2005;53:1432–1440."}},
      {"Fibre orientation distributions were found by constrained spherical deconvolution, with a response "
       "from the scan itself (Tournier et al., 2007).",
       {"Tournier JD, Calamante F, Connelly A. Robust determination of the fibre orientation distribution in "
        "diffusion MRI. NeuroImage 2007;35:1459–1472."}},
      {"Fibre orientation distributions were found by multi-tissue constrained spherical deconvolution, with "
       "responses from the scan itself (Jeurissen et al., 2014).",
       {"Jeurissen B, Tournier JD, Dhollander T, Connelly A, Sijbers J. Multi-tissue constrained spherical "
        "deconvolution for improved analysis of multi-shell diffusion MRI data. NeuroImage "
        "2014;103:411–426."}},
      {"Fibres of the whole brain were tracked along the tensors' principal directions (Basser et al., "
       "2000).",
       {"Basser PJ, Pajevic S, Pierpaoli C, Duda J, Aldroubi A. In vivo fiber tractography using DT-MRI "
        "data. Magn Reson Med 2000;44:625–632."}},
      {"Fibres of the whole brain were tracked by iFOD2 (Tournier et al., 2010), and weighted by SIFT2 "
       "(Smith et al., 2015).",
       {"Tournier JD, Calamante F, Connelly A. Improved probabilistic streamlines tractography by 2nd order "
        "integration over fibre orientation distributions. Proc ISMRM 2010;18:1670.",
        "Smith RE, Tournier JD, Calamante F, Connelly A. SIFT2: enabling dense quantitative assessment of "
        "brain white matter connectivity using streamlines tractography. NeuroImage 2015;119:338–351."}},
      {"The FA map was registered to the template of an atlas. Fibres were tracked along the tensors from "
       "the atlas's "
       "bundles, whose direction chose within the plane of a flat tensor, and were kept if they lay near a "
       "bundle's "
       "streamlines (Garyfallidis et al., 2012).",
       {"Garyfallidis E, Brett M, Correia MM, Williams GB, Nimmo-Smith I. QuickBundles, a method for "
        "tractography "
        "simplification. Front Neurosci 2012;6:175."}},
      {"The connectome sums the weights of the fibres between the atlas's labels.", {}},
  }};
  return methods.at(static_cast<std::size_t>(analysis));
}

Section methods_section(const std::vector<Method>& methods) {
  std::string paragraph = "Diffusion images were processed with Tracta " TRACTA_VERSION ".", references;
  for (const Method& method : methods) {
    paragraph += fmt::format(" {}", method.sentence);
    for (const std::string_view reference : method.references)
      references += fmt::format("<li>{}</li>\n", reference);
  }
  if (references.empty()) return {};
  return {"Methods", {}, {[=] {
            return fmt::format("<p id=\"methods\">{}</p>\n<ul id=\"references\">\n{}</ul>\n", paragraph,
                               references);
          }}};
}

}  // namespace tracta::mri
