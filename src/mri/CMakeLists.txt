tracta_module(volume SIMD rows.cpp voxel_lookup.cpp LINKS tracta_base_device)
tracta_module(dwi LINKS tracta_mri_volume)
tracta_module(registration LINKS tracta_mri_volume)
tracta_module(preprocess LINKS tracta_mri_dwi tracta_mri_registration)

tracta_module(dti LINKS tracta_mri_dwi tracta_base_device)
tracta_program(tracta_mri_dti kFitProgram dti/fit.cl)

tracta_module(kurtosis LINKS tracta_mri_dti)
tracta_module(fod LINKS tracta_mri_dti)

tracta_module(tracking LINKS tracta_mri_fod)
tracta_program(tracta_mri_tracking kTraceProgram tracking/trace.cl)

tracta_module(tracts LINKS tracta_mri_volume tracta_base_device)
tracta_module(connectome LINKS tracta_mri_fod tracta_mri_tracts)
tracta_module(bundles LINKS tracta_mri_registration tracta_mri_tracking tracta_mri_tracts)
tracta_module(volume_io LINKS tracta_mri_dwi tracta_base_io nifti::nifti2 EXPAT::EXPAT)
tracta_module(tract_io SIMD finite_points.cpp LINKS tracta_mri_tracts tracta_mri_volume_io EXPAT::EXPAT)
tracta_module(atlas_io LINKS tracta_mri_bundles tracta_mri_tract_io)
tracta_module(report LINKS tracta_mri_bundles tracta_mri_preprocess tracta_mri_dti tracta_mri_tracking tracta_base_plot)
tracta_module(pipeline LINKS tracta_mri_kurtosis tracta_mri_connectome tracta_mri_report tracta_mri_atlas_io)
