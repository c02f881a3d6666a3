tracta_module(tracking
  SOURCES field.cpp
          flow.cpp
          gradient_check.cpp
          halves.cpp
          host_tracing.cpp
          seeding.cpp
          trace_reference.cpp
          tracker.cpp
  SIMD trace_simd.cpp
  LINKS tracta_core tracta_device)
