#include "base/core/input_watch.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <mutex>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tracta {
namespace {

/// What a write changes.
struct WriteMarks {
  explicit WriteMarks(const struct stat& status)
      : file(status.st_dev, status.st_ino),
        size_and_time(status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec) {}
  bool operator==(const WriteMarks&) const = default;

  std::pair<dev_t, ino_t> file;
  std::tuple<off_t, time_t, long> size_and_time;
};

struct WatchedJob {
  std::uint64_t number = 0;
  std::unordered_map<std::string, WriteMarks> noted;
  /// A file that had changed by the time that it was closed.
  Path changed;
};

/// These are used again and never freed, so the signal handler can walk their list without a lock.
struct OpenInput {
  OpenInput* next = nullptr;
  /// Null unless the file is mapped.
  std::atomic<std::byte*> start = nullptr;
  std::atomic<std::size_t> bytes = 0;
  std::atomic<bool> has_lost_pages = false;

  Path path;
  int descriptor = -1;
  struct stat first{};
  /// The numbers of the jobs that may use it. A worker thread cannot tell which job it serves.
  std::uint64_t first_job = 0;
  std::uint64_t last_job = 0;

  bool is_in_use() const { return descriptor >= 0; }
  bool is_of(const WatchedJob& job) const { return first_job <= job.number && job.number <= last_job; }

  /// Not so if it was only moved or removed, or another renamed over it, which leaves its bytes as they were.
  bool has_changed() const {
    struct stat now{}, named{};
    if (has_lost_pages || fstat(descriptor, &now) != 0 || WriteMarks(now) != WriteMarks(first)) return true;
    if (now.st_ctim.tv_sec == first.st_ctim.tv_sec && now.st_ctim.tv_nsec == first.st_ctim.tv_nsec)
      return false;
    // `cp -p` sets the time of a write back. It cannot set this one, which is left with no other cause.
    const auto access = [](const struct stat& of) {
      return std::tie(of.st_nlink, of.st_mode, of.st_uid, of.st_gid);
    };
    return access(now) == access(first) && stat(path.c_str(), &named) == 0 && named.st_ino == now.st_ino;
  }
};

std::atomic<OpenInput*> all_open_inputs = nullptr;
std::atomic<std::atomic<bool>*> raised_by_lost_page = nullptr;
struct sigaction earlier_bus_action{};

/// Guards these, and what is not atomic in an OpenInput or is `changed` in a job.
std::mutex open_inputs_mutex;
std::vector<WatchedJob*> running_jobs;
std::uint64_t jobs_begun = 0;

thread_local WatchedJob* this_threads_job = nullptr;

Error changed_input_error(const Path& path) {
  return file_error(
      path, "it was changed, cut short or became unreadable while in use",
      "Try again once nothing writes to it. To replace a file that is in use, rename the new one "
      "over it");
}

void on_bus_error(int number, siginfo_t* info, void* /*context*/) {
  const bool is_fault = info->si_code > 0;
  const auto address = reinterpret_cast<std::uintptr_t>(info->si_addr);
  for (OpenInput* input = all_open_inputs; is_fault && input != nullptr; input = input->next) {
    std::byte* const start = input->start;
    const std::size_t bytes = input->bytes;
    if (start == nullptr || address - reinterpret_cast<std::uintptr_t>(start) >= bytes) continue;
    if (start != input->start) continue;
    input->has_lost_pages = true;
    if (std::atomic<bool>* const stop = raised_by_lost_page) *stop = true;
    // No code can unwind from here, so it goes on with zeros, and its result is refused.
    if (mmap(start, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) return;
  }
  // It is another's. A fault comes again on return, and the earlier handler may pass it back here.
  static std::atomic_flag was_passed_on;
  const struct sigaction by_default{};
  sigaction(number, was_passed_on.test_and_set() ? &by_default : &earlier_bus_action, nullptr);
  if (!is_fault) raise(number);
}

/// At every job, since Python's faulthandler may have taken the signal since the last.
void catch_bus_errors() {
  struct sigaction action{}, earlier{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, &earlier);
  if (earlier.sa_sigaction != on_bus_error) earlier_bus_action = earlier;
}

class JobWatch {
 public:
  explicit JobWatch(std::atomic<bool>* stop) : stops_(stop != nullptr) {
    const std::scoped_lock lock(open_inputs_mutex);
    job_.number = ++jobs_begun;
    running_jobs.push_back(&job_);
    outer_ = std::exchange(this_threads_job, &job_);
    if (stops_) raised_by_lost_page = stop;
    catch_bus_errors();
  }
  ~JobWatch() {
    const std::scoped_lock lock(open_inputs_mutex);
    if (stops_) raised_by_lost_page = nullptr;
    this_threads_job = outer_;
    std::erase(running_jobs, &job_);
  }
  JobWatch(const JobWatch&) = delete;
  JobWatch& operator=(const JobWatch&) = delete;

 private:
  WatchedJob job_;
  WatchedJob* outer_ = nullptr;
  bool stops_;
};

/// `start` is null for a file that is read by system calls.
OpenInput& begin_use(const Path& path, int descriptor, const struct stat& status, std::byte* start) {
  const std::scoped_lock lock(open_inputs_mutex);
  OpenInput* input = all_open_inputs;
  while (input != nullptr && input->is_in_use()) input = input->next;
  if (input == nullptr) all_open_inputs = input = new OpenInput{.next = all_open_inputs};
  const WatchedJob* const job = this_threads_job;
  input->path = path;
  input->descriptor = descriptor;
  input->first = status;
  input->first_job = job != nullptr ? job->number : 0;
  input->last_job = job != nullptr ? job->number : jobs_begun;
  input->has_lost_pages = false;
  input->bytes = static_cast<std::size_t>(status.st_size);
  input->start = start;
  return *input;
}

void end_use(OpenInput& input) {
  const bool has_changed = input.has_changed();
  const std::scoped_lock lock(open_inputs_mutex);
  for (WatchedJob* job : running_jobs) {
    if (has_changed && input.is_of(*job)) job->changed = input.path;
  }
  input.start = nullptr;
  input.descriptor = -1;
}

}  // namespace

void watch_inputs(const std::function<void()>& job, std::atomic<bool>* stop) {
  const JobWatch watch(stop);
  try {
    job();
  } catch (const std::exception&) {
    check_watched_inputs();
    throw;
  }
  check_watched_inputs();
}

void check_watched_inputs() {
  if (this_threads_job == nullptr) return;
  const std::scoped_lock lock(open_inputs_mutex);
  if (!this_threads_job->changed.empty()) throw changed_input_error(this_threads_job->changed);
  for (const OpenInput* input = all_open_inputs; input != nullptr; input = input->next) {
    if (input->is_in_use() && input->is_of(*this_threads_job) && input->has_changed())
      throw changed_input_error(input->path);
  }
}

void note_input(const Path& path, const struct stat& status) {
  if (this_threads_job != nullptr) this_threads_job->noted.emplace(path.native(), status);
}

std::shared_ptr<const std::byte> map_input(const Path& path) {
  // It stays open, so that the file can be asked whatever becomes of its name.
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw system_error(path, "open it", errno);
  const auto give_up = [&](const Error& error) {
    ::close(descriptor);
    return error;
  };
  struct stat status{};
  if (fstat(descriptor, &status) != 0) throw give_up(system_error(path, "open it", errno));
  const WatchedJob* const job = this_threads_job;
  if (job != nullptr) {
    const auto noted = job->noted.find(path.native());
    if (noted != job->noted.end() && noted->second != WriteMarks(status))
      throw give_up(changed_input_error(path));
  }
  const auto bytes = static_cast<std::size_t>(status.st_size);
  auto* const start = static_cast<std::byte*>(mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0));
  if (start == MAP_FAILED) throw give_up(system_error(path, "map it into memory", errno));
  return {start,
          [&input = begin_use(path, descriptor, status, start), start, bytes, descriptor](const void*) {
            end_use(input);
            munmap(start, bytes);
            ::close(descriptor);
          }};
}

std::shared_ptr<const void> watch_open_input(const Path& path, int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  return std::shared_ptr<OpenInput>(&begin_use(path, descriptor, status, nullptr),
                                    [](OpenInput* used) { end_use(*used); });
}

bool has_mapped_input_changed(const struct stat& status) {
  const std::scoped_lock lock(open_inputs_mutex);
  for (const OpenInput* input = all_open_inputs; input != nullptr; input = input->next) {
    const bool is_that_one = input->start != nullptr && WriteMarks(input->first) == WriteMarks(status);
    if (is_that_one && input->has_changed()) return true;
  }
  return false;
}

}  // namespace tracta
