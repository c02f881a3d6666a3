#include "base/core/address_space.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

namespace tracta {
namespace {

/// No limit is the largest number.
std::uint64_t soft_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

std::uint64_t share_of_threads(std::uint64_t limit) { return limit / 4; }

}  // namespace

unsigned threads_within_address_space() {
  // glibc reserves so much for each thread's heap as soon as the thread allocates.
  constexpr std::uint64_t kThreadHeapBytes = std::uint64_t{64} << 20;
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  std::size_t stack_bytes = 0;
  pthread_attr_getstacksize(&defaults, &stack_bytes);
  pthread_attr_destroy(&defaults);
  const std::uint64_t bytes = share_of_threads(std::min(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA)));
  // The caller's own thread is there already.
  return static_cast<unsigned>(std::min<std::uint64_t>(1 + bytes / (stack_bytes + kThreadHeapBytes),
                                                       std::numeric_limits<unsigned>::max()));
}

std::uint64_t spare_address_space() {
  std::uint64_t all_pages = 0;
  std::uint64_t data_pages = 0;
  std::uint64_t skipped = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> skipped >> skipped >> skipped >> skipped >> data_pages;
  const auto spare = [](std::uint64_t limit, std::uint64_t pages) {
    if (limit == RLIM_INFINITY) return limit;
    return limit - std::min(limit, share_of_threads(limit) + pages * getpagesize());
  };
  return std::min(spare(soft_limit(RLIMIT_AS), all_pages), spare(soft_limit(RLIMIT_DATA), data_pages));
}

}  // namespace tracta
