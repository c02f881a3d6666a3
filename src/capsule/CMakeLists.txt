tracta_module(capsule
  SOURCES barriers.cpp
          segments_json.cpp
  LINKS tracta_core tracta_device tracta_io nlohmann_json::nlohmann_json)
