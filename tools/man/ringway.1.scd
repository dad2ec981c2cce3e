ringway(1)

# NAME

ringway - NVMe queues, message rings, FPGA jobs and DRAM counters for processes

# SYNOPSIS

*ringway* [_COMMAND_] [_ARG_...]

# DESCRIPTION

The *ringway* kernel module gives ordinary processes NVMe queue pairs, message
rings, FPGA jobs and DRAM counters through mapped memory. This command
administers, uses and watches them.

A user must be in the group *ringway*, and needs a grant for each drive. Commands
that change claims, grants, boards, counters or congestion control need root.

_PCI_ is an address such as 0000:01:00.0 or 01:00.0. _BYTES_ is 4096, 0x1000, 4k or
4KiB. *--json* prints JSON in place of a table. Every command takes *--help*.

# THE MACHINE

*ringway status* [*--json*]
	Show what works on this machine. This is the default command.

*ringway doctor* [*--json*]
	Check the set-up for this user, and say what mends it. It changes nothing,
	and fails if it finds a fault.

*ringway restore* [*--check*] [_FILE_] | *--print*
	Make the claims, grants and boards that _FILE_ lists; see *ringway.conf*(5).
	The default is /etc/ringway.conf, and - is the standard input. *--check* only
	checks how the lines are written. *--print* prints the lines for what there is
	now.

*ringway top* [*--interval* _S_]
	Watch DRAM traffic, drives, queues, groups, flows and boards. The keys 1 to 5
	show one table, 0 shows all, and q quits.

*ringway metrics*
	Print the same figures for Prometheus.

# DRIVES

With *--serial*, a command finds the one drive that has that serial number. If
_PCI_ is given too, the drive must be there. Without *--ns*, a command takes the
lowest namespace.

*ringway nvme list* [*--json*]
	List the controllers, and the claimed ones' namespaces.

*ringway nvme claim* _PCI_|*--serial* _SERIAL_ [*--write*]
	Take a controller from the kernel's driver, unless it is mounted, is swap, or
	belongs to device-mapper or md. The claim is read-only without *--write*.

*ringway nvme release* _PCI_|*--serial* _SERIAL_
	Shut a controller down and hand it back. Its queues stop, and its grants go.

*ringway nvme grant* _PCI_|*--serial* _SERIAL_ *--user* _USER_|*--group* _GROUP_ [*--ns* _N_] [*--blocks* _FIRST_:_COUNT_] [*--write*] [*--queues* _N_]
	Let a user or a group read a namespace or some of its blocks, and with
	*--write* also write them. *--queues* caps each user's queues, by default at
	half of the controller's.

*ringway nvme revoke* _PCI_|*--serial* _SERIAL_ *--user* _USER_|*--group* _GROUP_ [*--ns* _N_] [*--blocks* _FIRST_:_COUNT_]
	Remove the holder's grants, or those that *--ns* and *--blocks* choose, and stop
	the queues that relied on them. *--write* and *--queues* make no difference.

*ringway nvme grants* [_PCI_] [*--json*]
	List the grants: all for root, or else your own.

*ringway nvme read* _PCI_ [*--ns* _N_] [*--offset* _BYTES_] [*--length* _BYTES_] [*--direct*]
	Copy bytes from a claimed drive to the standard output, by default up to its
	end. *--direct* uses a direct queue, which needs CAP_SYS_RAWIO.

*ringway nvme write* _PCI_ [*--ns* _N_] [*--offset* _BYTES_] [*--direct*]
	Copy the standard input to a claimed drive, and flush it. Other bytes stay as
	they are.

*ringway nvme health* _PCI_ [*--json*]
	Show a claimed controller's health log.

*ringway nvme counters* [_PCI_] [*--queue* _N_] [*--reset*] [*--json*]
	Show the access counters. With *--reset* they then start again from zero.

# MESSAGES

*ringway run* [*-n*|*--ranks* _N_] [*--torus* _XxYxZ_] [*--no-pin*] [--] _PROGRAM_ [_ARG_...]
	Start _PROGRAM_ as each rank of a job on this machine, each pinned to a core
	unless *--no-pin* is given. Rank 0 gets the standard input. If a rank fails,
	the job is ended and has that rank's status.

*ringway cc show* [*--json*]
	List the algorithms of congestion control, their parameters and the flows.

*ringway cc set* _ALGORITHM_ [_NAME_=_VALUE_...]
	Set an algorithm's parameters, and have all this machine's flows use it.

*ringway cc replay* _ALGORITHM_ [_NAME_=_VALUE_...]
	Feed an algorithm the events on the standard input, and print its rate after
	each. This needs no module.

# FPGA BOARDS

*ringway fpga list* [*--json*]
	List the boards. JSON has all their counters.

*ringway fpga add* _HOST_[:_PORT_] [*--rate* _BITS_] [*--local* _HOST_[:_PORT_]] [*--module* _MODULE_]... [*--runs* 1|2]
	Add a board. *--rate* is that of its Ethernet, 100M by default. *--local* is
	where requests come from. _MODULE_ is a built-in one's name, or
	\[_NAME_=]_ID_:_REQUEST_:_REPLY_[:_PADDING_] with the id in hexadecimal and the
	lengths in words. *--runs* is how many runs must agree on a job of several
	datagrams, by default 2 behind a router.

*ringway fpga remove* _ID_|_HOST_[:_PORT_]
	Remove a board. Its jobs go to the other boards.

*ringway fpga run* _MODULE_ [*--board* _BOARD_] [*--timeout* _SECONDS_] [*--no-retry*]
	Run the jobs on the standard input, which are raw 32-bit words, and write the
	replies in order. With *--no-retry* no job is sent twice.

*ringway fpga emulate* *--listen* _HOST_[:_PORT_] [*--rate* _BITS_] [*--queue* _BYTES_]
	Be a board, until interrupted. *--queue* is the burst that a switch in front
	of it holds back. This needs no module.

# MEMORY TRAFFIC

*ringway mem* [*--interval* _S_] [*--count* _N_] [*--totals*] [*--by* _PART_] [*--json*|*--csv*] [*--output* _FILE_] [-- _COMMAND_ [_ARG_...]]
	Show how fast the whole machine reads and writes DRAM, or how much it does
	while _COMMAND_ runs. *--totals* prints the bytes since counting began. _PART_
	is socket, controller or source. The report on _COMMAND_ goes to the standard
	error, or to _FILE_.

*ringway mem attach*
	Count with perf's uncore events, on a CPU without free-running counters.

*ringway mem detach*
	Give those events back.

# EXIT STATUS

0 for success, 1 for a failure and 2 for bad usage. *run* and *mem* pass on the
status of the program that they start.

# FILES

/dev/ringway
	The device, which belongs to the group *ringway*.

/etc/ringway.conf
	What ringway.service restores at boot.

/etc/security/limits.d/ringway.conf
	How much memory each member of the group may pin.

# SEE ALSO

*ringway.conf*(5), and the manual in share/doc/ringway under the installation's
prefix.
