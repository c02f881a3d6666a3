tracta_module(model LINKS tracta_base_core)

tracta_module(classify SIMD capsule_simd.cpp LINKS tracta_capsule_model tracta_base_device libsvm::svm)
tracta_program(tracta_capsule_classify kCapsuleProgram classify/capsule.cl)

tracta_module(barriers LINKS tracta_capsule_model nlohmann_json::nlohmann_json)
tracta_module(io LINKS tracta_capsule_barriers tracta_picture_video)
tracta_module(report LINKS tracta_capsule_io tracta_base_plot)
tracta_module(pipeline LINKS tracta_capsule_classify tracta_capsule_report)
