#include "threads.cu"
