tracta_module(capsule
  SOURCES barriers.cpp
          capsule_trials.cpp
          cubic.cpp
          descriptor.cpp
          device_lane.cpp
          evaluation.cpp
          labelled_frames.cpp
          placed_model.cpp
          scoring.cpp
          segments_json.cpp
          training.cpp
          video_scores.cpp
  SIMD capsule_simd.cpp
  LINKS tracta_core tracta_device tracta_io nlohmann_json::nlohmann_json libsvm::svm)
tracta_program(tracta_capsule kCapsuleProgram capsule.cl)
