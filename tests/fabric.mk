# SPDX-License-Identifier: GPL-2.0 OR MIT

test-programs: fabric

build/tests/guest/fabric_% build/obj/tests/guest/fabric_%.o: private PACKAGES := check libfabric
build/tests/guest/mpi_% build/obj/tests/guest/mpi_%.o: private PACKAGES := ompi-c

test-programs: build/tests/guest/mpi/last_metrics.so

build/tests/guest/mpi/last_metrics.so build/obj/tests/guest/mpi/last_metrics.o: private PACKAGES := ompi-c
build/obj/tests/guest/mpi/last_metrics.o: private OBJECT_FLAGS := -fPIC
build/tests/guest/mpi/last_metrics.so: build/obj/tests/guest/mpi/last_metrics.o
	$(link) -shared
