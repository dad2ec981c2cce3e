/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Random system calls on the module, in a guest.
 *
 * A process's threads share its objects without a lock. A thread may thus use a
 * descriptor that has been closed or reused, or touch memory that has gone. That
 * is intended: the call fails, or the fault ends the step.
 */
#ifndef RINGWAY_FUZZ_CALLS_H
#define RINGWAY_FUZZ_CALLS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/ringway_am_peers.h>
#include <linux/ringway_fpga.h>
#include <linux/ringway_mem.h>
#include <linux/ringway_nvme.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* As tests/guest/fuzz.sh sets them up. The administrator leaves the first drive's grants alone. */
#define USER	      1000
#define GUARDED_DRIVE RINGWAY_PCI_ADDRESS(0, 0, 0x18, 0)
#define SPARE_DRIVE   RINGWAY_PCI_ADDRESS(0, 0, 0x19, 0)
#define FIRST_GRANTED 64
#define GRANTED	      128
#define SECRET	      "not yours"

#define PAGE_BYTES   4096
#define BUFFER_BYTES (8 * PAGE_BYTES)
#define ARENA_BYTES  (8 * BUFFER_BYTES)

/* main.c */

/* Whether this process is the administrator's, who could write any block and so writes none. */
extern bool privileged;

enum expectation {
	ANYONE,
	ADMINISTRATOR, /* and never a user */
	NOT_HERE, /* the guest lacks what it needs to succeed */
};

/* Declares something to count attempts at. @name is a string literal. */
void expect(const char *name, enum expectation expectation);
void tally(const char *name, bool succeeded);

/* Whether @name has hardly succeeded yet, and this process could change that. */
bool is_lacking(const char *name);

/* random.c */

void seed_thread(uint64_t seed);
uint64_t below(uint64_t bound);
bool one_in(unsigned int count);

/* Now and then changes some fields of @data. */
void mutate(void *data, size_t size);
void mutate_once(void *data, size_t size);

/* Chooses a row of @table, by its member "weight". */
#define choose(table, count) (&(table)[choose_index(&(table)->weight, sizeof(*(table)), count)])
size_t choose_index(const unsigned int *weights, size_t stride, size_t count);

/* The same, but it favours rows whose "name" is lacking, so that a short run gets to them all. */
#define choose_lacking(table, count)                                                       \
	({                                                                                 \
		typeof(&(table)[0]) row = choose(table, count);                            \
		for (int tries = 16 * one_in(2); tries && !is_lacking(row->name); tries--) \
			row = choose(table, count);                                        \
		row;                                                                       \
	})

/* objects.c */

enum kind {
	CONTEXT,
	DRIVE,
	QUEUE,
	GROUP,
	ENDPOINT, /* of a rank in a job */
	LONER, /* the endpoint of a group of one, which gains peers */
	JOBS,
	METER,
	KINDS
};

#define SLOTS	2
#define REGIONS 4
#define LINKS	2

/* An endpoint's regions from this one on are its links'. */
#define FIRST_LINK 2

/* As kmod/net/ticket.h has it. */
struct ticket {
	uint16_t version;
	uint16_t port;
	uint32_t id;
	uint64_t machine;
	uint32_t ip[4];
	uint64_t key[2];
	uint64_t reserved;
	uint64_t check;
};

/**
 * struct object - a file of the module's
 * @fd: or 0 for none
 * @parent: the slot of the object that made it
 * @buffer: the latest that a context has registered, or a drive mapped
 * @size: a ring's entries, a group's ranks, or a loner's latest peer
 * @rank: an endpoint's, in its job
 * @address: where it listens
 * @ticket: a loner's, or zeros
 * @links: its peers, and its places in their rings
 * @regions: what can be mapped
 */
struct object {
	atomic_int fd;
	struct object *parent;
	uint32_t buffer;
	uint32_t size;
	uint32_t rank;
	struct ringway_address address;
	struct ticket ticket;
	struct link {
		uint32_t rank;
		uint32_t head;
		uint32_t tail;
	} links[LINKS];
	struct ringway_region regions[REGIONS];
};

extern struct object objects[KINDS][SLOTS];
extern char *const arena;

void set_up_objects(void);
bool is_playground(const void *address);

/* Takes the descriptor of @made, and maps its regions. Returns its slot, or NULL. */
struct object *adopt(enum kind kind, struct object made);
void map_region(struct object *object, unsigned int region);
void *window(const struct object *object, unsigned int region);

/* An address for the module to use, usually with BUFFER_BYTES of ordinary memory. */
uint64_t somewhere(void);

void open_context(void);
void close_object(void);
void poll_objects(void);
void change_mapping(void);
void scribble(void);
void fork_briefly(void);
void look_for_secret(void);

/* ioctls.c, and a table for each header of uapi/ */

/**
 * struct call - an ioctl
 * @name: its macro's
 * @command: and value
 * @kind: of the file that takes it
 * @weight: how often to try it
 * @size: of its argument, or 0 if that is a number
 * @prepare: fills in a sound argument, and the rings that go with it
 * @finish: learns from a success
 * @expectation: who may succeed
 */
struct call {
	const char *name;
	unsigned int command;
	enum kind kind;
	unsigned int weight;
	size_t size;
	void (*prepare)(struct object *object, void *args);
	void (*finish)(struct object *object, const void *args, int result);
	enum expectation expectation;
};

#define CALL(command, ...)                     \
	{                                      \
#command, command, __VA_ARGS__ \
	}

/* A zero row ends each. */
extern const struct call core_calls[], drive_calls[], message_calls[], job_calls[];

void set_up_calls(void);
void set_up_core(void);
void set_up_drives(void);
void set_up_messages(void);
void set_up_jobs(void);
void make_call(void);

/* Mostly makes the call that would come next, so that deep states are common. @object may be NULL. */
void follow_with(unsigned int command, struct object *object);

/* reflector.c */

extern const uint64_t link_key[2];

struct ringway_address loopback(uint16_t port);
struct ringway_address reflector_address(void);
void set_up_reflector(void);
void reflect(void);

/* That of an endpoint on another machine, whose part the reflector plays. Seldom it is changed. */
struct ticket reflector_ticket(void);

/* netlink.c */

void set_up_netlink(void);
void send_netlink(void);

#endif
