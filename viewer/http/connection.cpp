#include "viewer/http/connection.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <limits>

#include "base/core/failure.hpp"

namespace tracta::viewer {
namespace {

constexpr std::chrono::seconds kWriteTime{60};
constexpr std::chrono::seconds kLingerTime{2};

}  // namespace

Event::Event() : descriptor_(eventfd(0, EFD_CLOEXEC)) {
  if (descriptor_ < 0) throw system_error("the viewer", "make an event", errno);
}

Event::~Event() { close(descriptor_); }

void Event::raise() const { eventfd_write(descriptor_, 1); }

Connection::~Connection() {
  // Closing on unread bytes resets the connection, and the client would never see why it was refused.
  shutdown(socket_, SHUT_WR);
  allow(std::numeric_limits<std::uint64_t>::max(), kLingerTime);
  while (!take(buffer_.size()).empty()) {
  }
  close(socket_);
}

void Connection::allow(std::uint64_t bytes, std::chrono::seconds time) {
  allowed_bytes_ = bytes;
  deadline_ = Clock::now() + time;
}

std::string_view Connection::take(std::size_t most) {
  if (unread_.empty() && allowed_bytes_ > 0 && wait_for(POLLIN, deadline_)) {
    const ssize_t received = recv(socket_, buffer_.data(), buffer_.size(), MSG_DONTWAIT);
    unread_ = {buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(received, 0))};
  }
  const std::string_view taken = unread_.substr(0, std::min<std::uint64_t>(most, allowed_bytes_));
  unread_.remove_prefix(taken.size());
  allowed_bytes_ -= taken.size();
  return taken;
}

bool Connection::wait_for(short events, Clock::time_point deadline) const {
  std::array<pollfd, 2> watched{{{socket_, events}, {stopping_.descriptor(), POLLIN}}};
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  return left > 0 && poll(watched.data(), watched.size(), static_cast<int>(left)) > 0 &&
         watched[1].revents == 0;
}

bool Connection::wait_for_hang_up(const Event& done) const {
  std::array<pollfd, 3> watched{
      {{done.descriptor(), POLLIN}, {socket_, POLLRDHUP}, {stopping_.descriptor(), POLLIN}}};
  poll(watched.data(), watched.size(), -1);
  return watched[0].revents == 0;
}

bool Connection::is_readable() const { return !unread_.empty() || wait_for(POLLIN, deadline_); }

bool Connection::is_writable() const { return wait_for(POLLOUT, Clock::now() + kWriteTime); }

ssize_t Connection::read(char* bytes, std::size_t size) {
  const std::string_view taken = take(size);
  std::ranges::copy(taken, bytes);
  return std::ssize(taken);
}

ssize_t Connection::write(const char* bytes, std::size_t size) {
  if (!is_writable()) return -1;
  const ssize_t sent = send(socket_, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
  return sent < 0 && errno == EAGAIN ? 0 : sent;
}

}  // namespace tracta::viewer
