#include "python/native/module.hpp"

namespace tracta::python {

void bind_kurtosis(nanobind::module_& /*module*/) {}

}  // namespace tracta::python
