#include "python/native/module.hpp"

namespace tracta::python {

void bind_registration(nanobind::module_&) {}

}  // namespace tracta::python
