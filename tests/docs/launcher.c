// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Joins through MPI as the manual says, and prints the sum of the ranks. */
#include <err.h>
#include <mpi.h>
#include <stdio.h>

#include "ranks.h"

/* At file scope the example's initialiser needs constants. main() puts the real ones in. */
enum {
	rank,
	size
};

#include "network/your-own-launcher.c"

int main(int argc, char **argv)
{
	struct ringway_endpoint *endpoint;
	struct ringway_context *context;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, (int *)&options.rank);
	MPI_Comm_size(MPI_COMM_WORLD, (int *)&options.size);
	if (ringway_open(&context) || ringway_am_join(context, &options, &endpoint))
		errx(1, "%s", ringway_last_error());
	printf("%u\n", (unsigned int)sum_of_ranks(endpoint));
	ringway_am_leave(endpoint);
	return MPI_Finalize();
}
