// NumPy arrays to and from the library's memory.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "tracta/execution.hpp"
#include "tracta/image.hpp"

namespace tracta::python {

namespace nb = nanobind;

/// With its last axis fastest and no gaps.
template <class Value, class... Shape>
using Packed = nb::ndarray<const Value, nb::c_contig, nb::device::cpu, Shape...>;
/// Axes x, y, z and volume, with any strides and any SampleType.
using VolumeArray = nb::ndarray<nb::ro, nb::ndim<4>, nb::device::cpu>;
using NewArray = nb::ndarray<nb::numpy>;

template <class Value, class Array>
std::span<const Value> items_of(const Array& array) {
  return {reinterpret_cast<const Value*>(array.data()), array.nbytes() / sizeof(Value)};
}

/// Sets the image's type and samples. They are the array's own where its first axis is fastest and it has no
/// gaps, so the array must outlive the image. Touches no Python object.
void take_samples(const VolumeArray& array, Image& image, const Execution& execution);

/// An array that keeps `memory` alive. `order` is 'C' or 'F'.
NewArray array_over(const std::shared_ptr<const void>& memory, std::initializer_list<std::size_t> shape,
                    nb::dlpack::dtype type, char order = 'C');

/// Takes the items over without a copy, as `columns` numbers of the type `Value` each.
template <class Value, class Item>
NewArray rows_from(std::vector<Item>&& items) {
  // So that even an empty array has an address.
  items.reserve(1);
  const auto owner = std::make_shared<const std::vector<Item>>(std::move(items));
  constexpr std::size_t kColumns = sizeof(Item) / sizeof(Value);  // NOLINT(bugprone-sizeof-expression)
  const std::shared_ptr<const void> memory(owner, owner->data());
  return kColumns == 1 ? array_over(memory, {owner->size()}, nb::dtype<Value>())
                       : array_over(memory, {owner->size(), kColumns}, nb::dtype<Value>());
}

}  // namespace tracta::python
