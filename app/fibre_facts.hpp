// What `tracta info` tells of a file of fibres.
#pragma once

#include "app/facts.hpp"

namespace tracta::app {

void describe_fibres(Session& session, Facts& facts, const Path& path);

}  // namespace tracta::app
