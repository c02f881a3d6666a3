tracta_module(capsule
  SOURCES barriers.cpp
          capsule_trials.cpp
          cubic.cpp
          descriptor.cpp
          device_lane.cpp
          placed_model.cpp
          scoring.cpp
          segments_json.cpp
          training.cpp
  SIMD capsule_simd.cpp
  LINKS tracta_core tracta_device nlohmann_json::nlohmann_json libsvm::svm)
tracta_program(tracta_capsule kCapsuleProgram capsule.cl)
