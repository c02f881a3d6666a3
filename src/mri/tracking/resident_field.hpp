#pragma once

#include <memory>
#include <string>

#include "mri/tracking/host_tracing.hpp"
#include "mri/tracking/trace_backends.hpp"

namespace tracta::mri {

/// A field that stays on the devices that trace through it. Named devices get it at once. `auto` chooses anew
/// for each job, by its size, and a GPU gets the field the first time that it is chosen.
class ResidentField {
 public:
  ResidentField(Field field, std::shared_ptr<const Mask> mask, const Execution& execution);
  ~ResidentField();

  const Field& field() const { return field_; }
  const Mask* mask() const { return mask_.get(); }

  /// Each fills all of the summary. Any thread may call them.
  TrackSummary trace(const TrackRules& rules, const TraceJob& job, const FibreSink& sink,
                     const Execution& execution) const;
  TrackSummary trace(const FlowRules& rules, const TraceJob& job, const FibreSink& sink,
                     const Execution& execution) const;

 private:
  class Residence;

  template <class Rules>
  TrackSummary trace_placed(const Rules& rules, const TraceJob& job, const FibreSink& sink,
                            Execution execution) const;

  Field field_;
  std::shared_ptr<const Mask> mask_;
  std::string device_;
  std::unique_ptr<Residence> residence_;
};

}  // namespace tracta::mri
