// The questions about stream capture. No call here can begin one, so no stream is ever capturing.
#pragma once

#include "vendor_streams.h"

enum CCLGEN_VENDOR(StreamCaptureStatus) {
  CCLGEN_VENDOR(StreamCaptureStatusNone),
  CCLGEN_VENDOR(StreamCaptureStatusActive),
  CCLGEN_VENDOR(StreamCaptureStatusInvalidated)
};

enum CCLGEN_VENDOR(StreamCaptureMode) : int {
  CCLGEN_VENDOR(StreamCaptureModeGlobal),
  CCLGEN_VENDOR(StreamCaptureModeThreadLocal),
  CCLGEN_VENDOR(StreamCaptureModeRelaxed)
};

using CCLGEN_VENDOR(Graph_t) = struct cclgen_cpu_graph*;
using CCLGEN_VENDOR(GraphNode_t) = struct cclgen_cpu_graph_node*;

inline cclgen_vendor::Error CCLGEN_VENDOR(StreamIsCapturing)(cclgen_vendor::Stream stream,
                                                             CCLGEN_VENDOR(StreamCaptureStatus) * status,
                                                             cclgen_vendor::Site site = {}) {
  if (const auto error = cclgen_vendor::require_stream(stream, "a question about capture", site)) return error;
  return cclgen_vendor::answer(status, CCLGEN_VENDOR(StreamCaptureStatusNone));
}

// The other answers have a value only during a capture.
inline cclgen_vendor::Error CCLGEN_VENDOR(StreamGetCaptureInfo)(
    cclgen_vendor::Stream stream, CCLGEN_VENDOR(StreamCaptureStatus) * status, unsigned long long* = nullptr,
    CCLGEN_VENDOR(Graph_t)* = nullptr, const CCLGEN_VENDOR(GraphNode_t)** = nullptr, size_t* = nullptr,
    cclgen_vendor::Site site = {}) {
  return CCLGEN_VENDOR(StreamIsCapturing)(stream, status, site);
}

#ifdef CCLGEN_HANDWRITTEN_HIP
#define hipStreamGetCaptureInfo_v2 hipStreamGetCaptureInfo
#else
#define cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo
#endif

inline cclgen_vendor::Error CCLGEN_VENDOR(ThreadExchangeStreamCaptureMode)(CCLGEN_VENDOR(StreamCaptureMode) * mode) {
  static __thread CCLGEN_VENDOR(StreamCaptureMode) current = CCLGEN_VENDOR(StreamCaptureModeGlobal);
  if (!mode || *mode < 0 || *mode > CCLGEN_VENDOR(StreamCaptureModeRelaxed)) return cclgen_vendor::invalid_value();
  const auto earlier = current;
  current = *mode;
  return cclgen_vendor::answer(mode, earlier);
}
