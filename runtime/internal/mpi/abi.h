// What mpi.h says in each of the two binary interfaces, so that none is needed to build. Open MPI's
// handles are the addresses of its symbols, and MPICH's are ints.
#ifndef CCLGEN_MPI_ABI_H
#define CCLGEN_MPI_ABI_H

namespace cclgen_mpi {

constexpr int any_tag = -1;
constexpr int longest_text = 8192;  // of a version or an error

namespace open_mpi {
constexpr int any_source = -1, type_shared = 0;
constexpr int source_field = 0, tag_field = 1;  // of a status, in ints
}  // namespace open_mpi

namespace mpich {
constexpr int any_source = -2, type_shared = 1;
constexpr int source_field = 2, tag_field = 3;
constexpr int comm_null = 0x04000000, comm_world = 0x44000000, comm_self = 0x44000001;
constexpr int byte = 0x4c00010d, errors_return = 0x54000001, info_null = 0x1c000000;
}  // namespace mpich

struct alignas(8) Status {
  int fields[8];
};

}  // namespace cclgen_mpi

#endif
