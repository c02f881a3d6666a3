#pragma once

#include <string>

#include "app/cli/session.hpp"
#include "mri/tracking/gradient_check.hpp"

namespace tracta::app {

/// Checks the table with which `tensor` was fitted, and puts the ranking in the summary.
mri::GradientCheck check_table(Session& session, const Image& tensor, const Mat3& frame);

/// A sentence or two.
std::string describe(const mri::GradientCheck& check);

}  // namespace tracta::app
