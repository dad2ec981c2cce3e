/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* All of libringway. */
#ifndef RINGWAY_RINGWAY_H
#define RINGWAY_RINGWAY_H

#include <ringway/address.h>
#include <ringway/am.h>
#include <ringway/am_collective.h>
#include <ringway/am_group.h>
#include <ringway/am_peers.h>
#include <ringway/am_torus.h>
#include <ringway/core.h>
#include <ringway/fpga.h>
#include <ringway/fpga_admin.h>
#include <ringway/mem.h>
#include <ringway/net.h>
#include <ringway/nvme.h>
#include <ringway/nvme_admin.h>

#endif
