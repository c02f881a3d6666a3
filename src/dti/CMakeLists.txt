tracta_module(dti
  SOURCES brain_mask.cpp
          design.cpp
          fit.cpp
          fit_device.cpp
          fit_reference.cpp
          fit_trials.cpp
          input_checks.cpp
          least_squares.cpp
          measures.cpp
          morphology.cpp
          phantom.cpp
          region_statistics.cpp
          shells.cpp
          volume_residuals.cpp
  SIMD fit_simd.cpp
       measures_simd.cpp
  LINKS tracta_core tracta_device)
tracta_program(tracta_dti kFitProgram fit.cl)
