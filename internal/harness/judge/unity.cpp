// The package as one translation unit, so that the standard headers are compiled once.
#include "adapter.cpp"
#include "collectives.cpp"
#include "delivery.cpp"
#include "escape.cpp"
#include "messages.cpp"
#include "poison.cpp"
#include "queries.cpp"
