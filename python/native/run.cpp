#include "python/native/module.hpp"

namespace tracta::python {

void bind_run(nanobind::module_&) {}

}  // namespace tracta::python
