tracta_module(tracking
  SOURCES device_tracing.cpp
          field.cpp
          flow.cpp
          gradient_check.cpp
          halves.cpp
          host_tracing.cpp
          kernels.cpp
          placed_field.cpp
          seeding.cpp
          trace_reference.cpp
          tracker.cpp
          tracking_trials.cpp
  SIMD trace_simd.cpp
  LINKS tracta_core tracta_device)
tracta_program(tracta_tracking kTraceProgram trace.cl)
