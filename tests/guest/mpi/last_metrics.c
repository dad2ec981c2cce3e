// SPDX-License-Identifier: GPL-2.0 OR MIT
/* For LD_PRELOAD: writes the file "metrics" when an MPI program has done its work and still has its rings. */
#include <mpi.h>
#include <stdlib.h>

int MPI_Finalize(void)
{
	int rank;

	PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
	PMPI_Barrier(MPI_COMM_WORLD);
	if (!rank && system("ringway metrics >metrics"))
		PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
	PMPI_Barrier(MPI_COMM_WORLD);
	return PMPI_Finalize();
}

/* The program's children have no use for it. */
static __attribute__((constructor)) void stop_preloading(void)
{
	unsetenv("LD_PRELOAD");
}
