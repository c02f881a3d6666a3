#pragma once

#include <stdexcept>

namespace [[gnu::visibility("default")]] tracta {

/// An input, an output or a device that cannot be used. The message gives the cause and the cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument that is wrong whatever the data hold.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Thrown out of a job whose `Execution::cancel` flag was raised.
class Cancelled : public Error {
 public:
  Cancelled() : Error("interrupted") {}
};

}  // namespace tracta
