#include "python/native/module.hpp"

namespace tracta::python {

void bind_cohort(nanobind::module_&) {}

}  // namespace tracta::python
