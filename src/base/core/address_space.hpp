// The limits of `ulimit -v` and `ulimit -d`, by which some clusters hold a job to its memory. They
// count what is reserved, whether or not it is ever used.
#pragma once

#include <cstdint>

namespace tracta {

/// The most threads whose stacks and heaps fit in a quarter of the limit, and at least 1.
unsigned threads_within_address_space();

/// The bytes that the process may still reserve, beside that quarter. The largest number if there is no
/// limit.
std::uint64_t spare_address_space();

}  // namespace tracta
