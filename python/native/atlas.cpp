#include "python/native/module.hpp"

namespace tracta::python {

void bind_atlas(nanobind::module_&) {}

}  // namespace tracta::python
