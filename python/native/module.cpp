#include "python/native/module.hpp"

#include "python/native/jobs.hpp"

NB_MODULE(_native, module) {
  using namespace tracta::python;
  // A daemon thread or a notebook's history may well hold our objects at exit.
  nanobind::set_leak_warnings(false);
  module.attr("version") = TRACTA_VERSION;
  bind_jobs(module);
  bind_volumes(module);
  bind_dti(module);
  bind_dwi(module);
  bind_fod(module);
  bind_fod_tracking(module);
  bind_kurtosis(module);
  bind_tracts(module);
  bind_connectome(module);
  bind_registration(module);
  bind_atlas(module);
  bind_bundles(module);
  bind_run(module);
  bind_cohort(module);
  bind_image(module);
  bind_capsule(module);
  bind_dna(module);
}
