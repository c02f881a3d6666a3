#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

namespace tracta::viewer {

/// The values that were last used, up to a sum of their `bytes()`. The very last stays whatever its size.
/// Any thread may ask.
template <class Key, class Value>
class Recent {
 public:
  explicit Recent(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  /// Values are made one at a time, which bounds the memory of their making. Those that are held do not wait.
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, const Make& make) {
    if (auto held = find(key)) return held;
    const std::scoped_lock making(making_mutex_);
    if (auto held = find(key)) return held;
    auto made = std::make_shared<const Value>(make());
    const std::scoped_lock lock(mutex_);
    entries_.emplace_front(key, made);
    bytes_ += made->bytes();
    for (; bytes_ > most_bytes_ && entries_.size() > 1; entries_.pop_back())
      bytes_ -= entries_.back().second->bytes();
    return made;
  }

 private:
  using Entry = std::pair<Key, std::shared_ptr<const Value>>;

  std::shared_ptr<const Value> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return found->second;
  }

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  /// The newest first.
  std::list<Entry> entries_;
  std::mutex mutex_;
  std::mutex making_mutex_;
};

}  // namespace tracta::viewer
