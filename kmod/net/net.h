/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the rest of the module sees of the network, beside sockets, paths and ports. */
#ifndef RINGWAY_NET_NET_H
#define RINGWAY_NET_NET_H

#include "core/subsystem.h"

extern const struct ringway_subsystem ringway_net;

#endif
