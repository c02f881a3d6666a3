tracta_module(capsule_files
  SOURCES evaluation.cpp labelled_frames.cpp video_scores.cpp
  LINKS tracta_core tracta_io tracta_capsule)
