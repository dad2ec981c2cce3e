// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Usage: mpirun am_mpi CASE... */
#include <mpi.h>

#include "am_cases.h"

static __always_inline void transmit(const void *payload, size_t length)
{
	MPI_Send(payload, length, MPI_BYTE, !my_rank, 0, MPI_COMM_WORLD);
}

static __always_inline void collect_long(size_t length)
{
	MPI_Recv(landing, length, MPI_BYTE, !my_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static __always_inline void collect(size_t length, uint64_t count)
{
	while (count--) {
		collect_long(length);
		arrive(landing, length);
	}
}

static __always_inline int64_t sum_over_ranks(int64_t value)
{
	int64_t sum;

	MPI_Allreduce(&value, &sum, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
	return sum;
}

static __always_inline void sum_arrays(const double *values, double *sums, size_t count)
{
	MPI_Allreduce(values, sums, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static __always_inline void barrier(void)
{
	MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &my_rank);
	MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
	run_cases(argv + 1);
	return MPI_Finalize();
}
