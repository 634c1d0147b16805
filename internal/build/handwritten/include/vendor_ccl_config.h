// A communicator's config. Only `blocking` can change a result; the rest is checked as NCCL checks it.
#pragma once

#include <limits.h>

#include "../../../../runtime/cpu/include/cclgen_cpu_ccl.h"
#include "vendor_notes.h"

#define NCCL_CONFIG_UNDEF_INT INT_MIN
#define NCCL_CONFIG_UNDEF_PTR nullptr
#define NCCL_CONFIG_INITIALIZER \
  { cclgen_vendor::config_mark }

struct ncclConfig_t {
  unsigned magic = 0;
  int blocking = INT_MIN, cgaClusterSize = INT_MIN, minCTAs = INT_MIN, maxCTAs = INT_MIN;
  const char* netName = nullptr;
  int splitShare = INT_MIN, trafficClass = INT_MIN;
  const char* commName = nullptr;
  int collnetEnable = INT_MIN, CTAPolicy = INT_MIN, shrinkShare = INT_MIN, nvlsCTAs = INT_MIN;
};

namespace cclgen_vendor {

constexpr unsigned config_mark = 0xcc1c0f16;

inline const char* last_ccl_error = "";

inline ncclResult_t refuse_ccl(const char* rule, const char* message, const char* call, Site site,
                               ncclResult_t result = ncclInvalidArgument) {
  cclgen_cpu_refuse(rule, last_ccl_error = message, call, site);
  return result;
}

inline const char* fault_of(const ncclConfig_t& config) {
  const auto within = [](int value, int least, int most = INT_MAX) {
    return value == NCCL_CONFIG_UNDEF_INT || (value >= least && value <= most);
  };
  if (config.magic != config_mark) return "the config does not start from NCCL_CONFIG_INITIALIZER";
  if (!within(config.blocking, 0, 1) || !within(config.splitShare, 0, 1) || !within(config.shrinkShare, 0, 1) ||
      !within(config.collnetEnable, 0, 1))
    return "the config's blocking, splitShare, shrinkShare and collnetEnable must each be 0 or 1";
  if (!within(config.minCTAs, 1) || !within(config.maxCTAs, 1) || config.minCTAs > config.maxCTAs)
    return "the config's minCTAs and maxCTAs must be positive, and minCTAs needs a maxCTAs that is no less";
  if (!within(config.cgaClusterSize, 0) || !within(config.nvlsCTAs, 1) || !within(config.CTAPolicy, 0, 3))
    return "the config's cgaClusterSize, nvlsCTAs or CTAPolicy is out of range";
  return nullptr;
}

inline ncclResult_t check_config(const ncclConfig_t* config, const char* call, Site site) {
  const char* const fault = config ? fault_of(*config) : nullptr;
  return fault ? refuse_ccl("invalid-call", fault, call, site) : ncclSuccess;
}

}  // namespace cclgen_vendor
