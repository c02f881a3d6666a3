# What the device checks add to the C++ tests. docs/devices.md says what each can catch.
tracta_program(device_tests kProbeProgram device/probe.cl)

# The suites that run on every device of TRACTA_TEST_DEVICES. scripts/bundle reads the list.
set(parity_suites device)
list(JOIN parity_suites "\n" lines)
file(WRITE "${PROJECT_BINARY_DIR}/parity-suites.txt" "${lines}\n")

# ThreadSanitizer cannot see how PoCL and Oclgrind order their own threads. It checks the lanes on the mock
# CUDA driver instead, in the command tests.
if(TRACTA_SANITIZE MATCHES thread)
  set_property(TEST ${parity_suites} APPEND PROPERTY ENVIRONMENT TRACTA_TEST_DEVICES=)
  return()
endif()

add_test(NAME device_on_oclgrind COMMAND "${CMAKE_CURRENT_LIST_DIR}/oclgrind.sh" $<TARGET_FILE:device_tests>
         --gtest_brief=1 --gtest_filter=Each/*)
