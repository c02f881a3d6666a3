#pragma once

#include <string_view>

#include "app/cli/arguments.hpp"
#include "base/core/shard.hpp"

namespace tracta::app {

/// `items` is what the command shares out, such as "seeds".
Parameter shard_parameter(std::string_view items);

/// The whole job where `--shard` is not given.
Shard shard_of(const Arguments& arguments);

}  // namespace tracta::app
