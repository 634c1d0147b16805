// The package as one translation unit, so that the standard headers are compiled once.
#include "calls.cpp"
#include "wire.cpp"
