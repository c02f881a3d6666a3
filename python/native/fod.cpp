#include "python/native/module.hpp"

namespace tracta::python {

void bind_fod(nanobind::module_& /*module*/) {}

}  // namespace tracta::python
