#include "mri/tract_io/deferred_arrays.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <limits>
#include <utility>

#include "base/core/progress.hpp"
#include "base/io/byte_order.hpp"
#include "mri/tract_io/stored_numbers.hpp"

namespace tracta::mri {
namespace {

/// A multiple of every number's size, so that no number spans two blocks.
constexpr std::size_t kDeferredBlockBytes = std::size_t{64} << 10;

}  // namespace

DeferredArrays::DeferredArrays(Path output, std::vector<FibreField> fields, bool big_endian,
                               const Execution& execution)
    : output_(std::move(output)),
      fields_(std::move(fields)),
      big_endian_(big_endian),
      execution_{.cancel = execution.cancel},
      arrays_(fields_.size() + 1) {}

DeferredArrays::~DeferredArrays() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void DeferredArrays::add(const FibreBatch& batch, const FieldValues& values) {
  for (std::size_t field = 0; field < fields_.size(); ++field) {
    std::string& bytes = arrays_[field].tail;
    if (!fields_[field].is_group) {
      append_numbers(bytes, values.at(field), fields_[field].type, big_endian_);
      continue;
    }
    if (fibres_ + batch.size() > std::numeric_limits<std::uint32_t>::max()) {
      throw file_error(output_, "groups cannot number this many fibres", "Write a .vtp file");
    }
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (values.at(field)[i] != 0)
        append_number(bytes, static_cast<std::uint32_t>(fibres_ + i), big_endian_);
    }
  }
  for (std::size_t i = 1; i <= batch.size(); ++i) {
    append_number<std::uint64_t>(arrays_.back().tail, points_ + batch.offsets[i], big_endian_);
  }
  fibres_ += batch.size();
  points_ += batch.points.size();
  for (Array& array : arrays_) spill(array);
}

void DeferredArrays::spill(Array& array) {
  const std::size_t bytes = array.tail.size() / kDeferredBlockBytes * kDeferredBlockBytes;
  if (bytes == 0) return;
  if (descriptor_ < 0) {
    std::string name = output_.parent_path() / ".tracta-XXXXXX";
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) throw system_error(output_, "make a scratch file beside it", errno);
    ::unlink(name.c_str());
  }
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t written = ::write(descriptor_, &array.tail[done], bytes - done);
    if (written < 0) throw system_error(output_, "write it", errno);
    done += static_cast<std::size_t>(written);
  }
  for (std::size_t block = 0; block < bytes; block += kDeferredBlockBytes)
    array.blocks.push_back(file_bytes_ + block);
  file_bytes_ += bytes;
  array.tail.erase(0, bytes);
}

std::uint64_t DeferredArrays::field_bytes(std::size_t field) const {
  return arrays_[field].blocks.size() * kDeferredBlockBytes + arrays_[field].tail.size();
}

void DeferredArrays::replay_field(std::size_t field, const Sink& sink) const {
  std::string block;
  for (const std::uint64_t offset : arrays_[field].blocks) {
    throw_if_cancelled(execution_);
    block.resize(kDeferredBlockBytes);
    const ssize_t got = ::pread(descriptor_, block.data(), block.size(), static_cast<off_t>(offset));
    if (std::cmp_not_equal(got, block.size())) throw system_error(output_, "write it", got < 0 ? errno : EIO);
    sink(block);
  }
  sink(arrays_[field].tail);
}

void DeferredArrays::replay_point_numbers(const Sink& sink) const {
  std::vector<std::uint64_t> numbers;
  for (std::uint64_t first = 0; first < points_; first += numbers.size()) {
    throw_if_cancelled(execution_);
    numbers.resize(std::min<std::uint64_t>(points_ - first, kDeferredBlockBytes / sizeof first));
    for (std::size_t i = 0; i < numbers.size(); ++i)
      numbers[i] = big_endian_ ? byte_swapped(first + i) : first + i;
    sink(as_text<std::uint64_t>(numbers));
  }
}

std::vector<FibreField> without_groups(std::vector<FibreField> fields) {
  for (FibreField& field : fields) field.is_group = false;
  return fields;
}

}  // namespace tracta::mri
