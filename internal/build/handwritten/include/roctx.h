// ROCTX's markers, which do nothing, as when no profiler is attached.
#pragma once

#include <stdint.h>

typedef uint64_t roctx_range_id_t;

inline void roctxMarkA(const char*) {}
inline int roctxRangePushA(const char*) { return 0; }
inline int roctxRangePop() { return 0; }
inline roctx_range_id_t roctxRangeStartA(const char*) { return 0; }
inline void roctxRangeStop(roctx_range_id_t) {}

#define roctxMark roctxMarkA
#define roctxRangePush roctxRangePushA
#define roctxRangeStart roctxRangeStartA
