// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Finds a job's ranks through PMIx, the interface of mpirun and srun. */
#include <pmix.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "launcher.h"

static pmix_proc_t self;
static pmix_status_t started;
static pid_t owner;

static int fail(struct ringway_launcher *launcher, pmix_status_t status)
{
	launcher->fault = PMIx_Error_string(status);
	return status == PMIX_ERR_TIMEOUT ? -ETIMEDOUT : -EIO;
}

static pmix_status_t fence(const struct ringway_launcher *launcher)
{
	int seconds = launcher->timeout_ms < 0 ? 0 : launcher->timeout_ms / 1000 + 1;
	bool collect = true;
	pmix_info_t info[2];

	PMIx_Info_load(&info[0], PMIX_COLLECT_DATA, &collect, PMIX_BOOL);
	PMIx_Info_load(&info[1], PMIX_TIMEOUT, &seconds, PMIX_INT);
	return PMIx_Fence(NULL, 0, info, 2);
}

static pmix_status_t get_bytes(pmix_rank_t rank, const char *key, void *place, size_t bytes)
{
	pmix_proc_t peer = self;
	pmix_status_t status;
	pmix_value_t *value;

	peer.rank = rank;
	status = PMIx_Get(&peer, key, NULL, 0, &value);
	if (status != PMIX_SUCCESS)
		return status;
	if (value->type == PMIX_BYTE_OBJECT && value->data.bo.size == bytes)
		memcpy(place, value->data.bo.bytes, bytes);
	else
		status = PMIX_ERR_TYPE_MISMATCH;
	PMIX_VALUE_RELEASE(value);
	return status;
}

static int allgather(const void *own, void *all, size_t bytes, void *arg)
{
	/* The launcher keeps what was put, so each exchange has a key of its own. */
	static unsigned int exchanges;
	pmix_value_t value = { .type = PMIX_BYTE_OBJECT, .data.bo = { (char *)own, bytes } };
	struct ringway_launcher *launcher = arg;
	pmix_status_t status;
	pmix_key_t key;

	snprintf(key, sizeof(key), "ringway.%u", exchanges++);
	status = PMIx_Put(PMIX_GLOBAL, key, &value) ?: PMIx_Commit() ?: fence(launcher);
	for (pmix_rank_t rank = 0; rank < launcher->size && status == PMIX_SUCCESS; rank++)
		status = get_bytes(rank, key, (char *)all + rank * bytes, bytes);
	return status == PMIX_SUCCESS ? 0 : fail(launcher, status);
}

/* mpirun fails a job that ends without this. A child of fork() has no connection of its own. */
static void finalize(void)
{
	if (getpid() == owner)
		PMIx_Finalize(NULL, 0);
}

/* Once only: across machines, exchanges after a second start hang. */
static void start(void)
{
	started = PMIx_Init(&self, NULL, 0);
	owner = getpid();
	if (started == PMIX_SUCCESS)
		atexit(finalize);
}

int ringway_pmix_open(struct ringway_launcher *launcher)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pmix_status_t status;
	pmix_value_t *size;
	pmix_proc_t job;

	pthread_once(&once, start);
	job = self;
	job.rank = PMIX_RANK_WILDCARD;
	status = started ?: PMIx_Get(&job, PMIX_JOB_SIZE, NULL, 0, &size);
	if (status != PMIX_SUCCESS)
		return fail(launcher, status);

	launcher->rank = self.rank;
	launcher->size = size->data.uint32;
	launcher->allgather = allgather;
	PMIX_VALUE_RELEASE(size);
	return 0;
}
