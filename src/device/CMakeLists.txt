tracta_module(device
  SOURCES host_form.cpp
  LINKS tracta_core)
