#include "python/native/module.hpp"

namespace tracta::python {

void bind_bundles(nanobind::module_&) {}

}  // namespace tracta::python
