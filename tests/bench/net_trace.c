// SPDX-License-Identifier: GPL-2.0 OR MIT
/* net_trace ALGORITHM SENDERS SECONDS STAGGER: simulates a 100 Gbit/s link, for tools/plots. */
#include <err.h>
#include <stdlib.h>

#include "simulation.h"

int main(int argc, char **argv)
{
	struct network network = { .bits_per_second = 100e9, .rtt = 10e-6, .mtu = 1500 };
	struct outcome outcome;

	if (argc != 5)
		errx(2, "usage: net_trace ALGORITHM SENDERS SECONDS STAGGER");
	network.algorithm = argv[1];
	network.senders = atoi(argv[2]);
	network.seconds = atof(argv[3]);
	network.stagger = atof(argv[4]);
	network.jitter = 2e-6;
	network.trace = stdout;
	outcome = simulate(&network, 1);
	warnx("%s, %u senders: use %.3f, fairness %.3f, mean queue %.0f us", network.algorithm,
	      network.senders, outcome.use, outcome.fairness, outcome.mean_queue * 1e6);
	return EXIT_SUCCESS;
}
