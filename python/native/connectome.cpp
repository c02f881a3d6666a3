#include "python/native/module.hpp"

namespace tracta::python {

void bind_connectome(nanobind::module_& /*module*/) {}

}  // namespace tracta::python
