// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What the provider declares and refuses, its queues, and threads. */
#include <pthread.h>

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>

#include "fabric_ends.h"

#define THREADS 3

#define cannot_have(field, value)                                                                \
	do {                                                                                     \
		struct fi_info *hints = usual_hints(), *none;                                    \
		hints->field = value;                                                            \
		ck_assert_int_eq(fi_getinfo(VERSION, NULL, NULL, 0, hints, &none), -FI_ENODATA); \
	} while (0)

static char data[MIB];

START_TEST(what_is_not_implemented_is_not_offered)
{
	struct fi_info *wish = usual_hints(), *info;

	cannot_have(caps, FI_RMA);
	cannot_have(caps, FI_MSG | FI_MULTI_RECV);
	cannot_have(caps, FI_MSG | FI_SOURCE);
	cannot_have(addr_format, FI_SOCKADDR_IN);
	cannot_have(ep_attr->type, FI_EP_MSG);
	cannot_have(ep_attr->type, FI_EP_DGRAM);
	cannot_have(ep_attr->auth_key_size, 16);
	cannot_have(tx_attr->op_flags, FI_MATCH_COMPLETE);
	cannot_have(tx_attr->iov_limit, 2);
	cannot_have(tx_attr->inject_size, INJECT_BYTES + 1);
	cannot_have(rx_attr->comp_order, FI_ORDER_STRICT);
	cannot_have(domain_attr->data_progress, FI_PROGRESS_AUTO);
	cannot_have(domain_attr->cq_data_size, 8);
	ck_assert_int_eq(fi_getinfo(VERSION, "host1", NULL, 0, wish, &info), -FI_ENODATA);

	wish->caps = FI_TAGGED | FI_SEND | FI_LOCAL_COMM;
	ok(fi_getinfo(VERSION, NULL, NULL, 0, wish, &info));
	ck_assert_uint_eq(info->caps, wish->caps);
	ck_assert_ptr_null(info->next);
}
END_TEST

START_TEST(bad_calls_are_refused)
{
	struct fi_cq_attr with_fd = { .wait_obj = FI_WAIT_FD };
	struct iovec two[2] = {};
	struct fid_ep *ep;
	struct fid_cntr *counter;
	struct fid_cq *cq;
	size_t length = 8;

	open_ends(1);
	ep = ends[0].ep;
	ck_assert_int_eq(fi_write(ep, data, 8, NULL, 0, 0, 0, NULL), -FI_ENOSYS);
	ck_assert_int_eq(fi_compare_atomicvalid(ep, FI_INT8, FI_CSWAP, &length), -FI_ENOSYS);
	ck_assert_int_eq(fi_cntr_open(ends[0].domain, &(struct fi_cntr_attr){}, &counter, NULL),
			 -FI_ENOSYS);
	ck_assert_int_eq(fi_cq_open(ends[0].domain, &with_fd, &cq, NULL), -FI_ENOSYS);
	ck_assert_int_eq(fi_inject(ep, data, INJECT_BYTES + 1, 0), -FI_EMSGSIZE);
	ck_assert_int_eq(fi_sendv(ep, two, NULL, 2, 0, NULL), -FI_EINVAL);
	ck_assert_int_eq(fi_send(ep, data, 8, NULL, 1, NULL), -FI_EINVAL);
	ck_assert_int_eq(fi_send(ep, data, 8, NULL, FI_ADDR_UNSPEC, NULL), -FI_EINVAL);
	ck_assert_int_eq(fi_recv(ep, data, 8, NULL, 1000, NULL), -FI_EINVAL);
	ck_assert_int_eq(fi_send(ep, data, 8, NULL, insert(0, data), NULL), -FI_EINVAL);
	ck_assert_int_eq(send_flagged(0, 0, data, 8, 0, FI_FENCE), -FI_EBADFLAGS);
	ck_assert_int_eq(receive_flagged(0, 0, data, 8, 0, NULL, FI_MULTI_RECV), -FI_EBADFLAGS);
	ck_assert_int_eq(receive_flagged(0, 0, data, 8, 0, NULL, FI_DISCARD), -FI_EBADFLAGS);
	ck_assert_int_eq(receive_flagged(0, 0, data, 8, 0, NULL, FI_PEEK | FI_CLAIM), -FI_EINVAL);
	ck_assert_int_eq(fi_getname(&ep->fid, data, &length), -FI_ETOOSMALL);
	ck_assert_uint_eq(length, FI_NAME_MAX);
	ck_assert_int_eq(fi_close(&ends[0].cq->fid), -FI_EBUSY);
	ck_assert_int_eq(fi_close(&ends[0].av->fid), -FI_EBUSY);
	ck_assert_int_eq(fi_close(&ends[0].domain->fid), -FI_EBUSY);
	ck_assert_int_eq(fi_close(&ends[0].fabric->fid), -FI_EBUSY);
	expect_nothing(0);
	close_end(0);
}
END_TEST

START_TEST(an_endpoint_needs_its_bindings_and_keeps_to_its_direction)
{
	struct fi_info *hints = usual_hints();
	struct end *end = &ends[0];

	hints->caps |= FI_SEND;
	open_unbound(0, hints);
	insert(0, end->name);
	ck_assert_int_eq(fi_inject(end->ep, data, 8, 0), -FI_EOPBADSTATE);
	ck_assert_int_eq(fi_enable(end->ep), -FI_ENOAV);
	ok(fi_ep_bind(end->ep, &end->av->fid, 0));
	ck_assert_int_eq(fi_enable(end->ep), -FI_ENOCQ);
	ok(fi_ep_bind(end->ep, &end->cq->fid, FI_TRANSMIT));
	ok(fi_enable(end->ep));
	ck_assert_int_eq(fi_ep_bind(end->ep, &end->cq->fid, FI_RECV), -FI_EOPBADSTATE);
	ok(fi_inject(end->ep, data, 8, 0));
	ck_assert_int_eq(fi_recv(end->ep, data, 8, NULL, 0, NULL), -FI_EOPNOTSUPP);
	close_end(0);
}
END_TEST

START_TEST(selective_completion_reports_what_was_asked_for_and_errors)
{
	open_end(0, usual_hints(), FI_SELECTIVE_COMPLETION);
	introduce(1);
	post(0, 0, data, 8, 1);
	post(0, 0, data, 4, 2);
	ok(receive_flagged(0, 0, data, 8, 3, context_of(30), FI_COMPLETION));
	send_to(0, 0, data, 8, 1);
	ok(send_flagged(0, 0, data, 8, 2, 0));
	ok(send_flagged(0, 0, data, 8, 3, FI_COMPLETION));
	expect(0, 3, 0);
	expect(0, 2, FI_ETRUNC);
	expect(0, 30, 0);
	expect_nothing(0);
}
END_TEST

START_TEST(closing_drops_unfinished_work_without_completions)
{
	struct fi_context claim;

	open_ends(1);
	send_to(0, 0, data, MIB, 1);
	send_to(0, 0, data, MIB, 2);
	peek(0, 0, 1, &claim, FI_CLAIM);
	post(0, 0, data, 8, 3);
	post(0, FI_ADDR_UNSPEC, data, 8, 4);
	ok(fi_close(&ends[0].ep->fid));
	expect_nothing(0);
}
END_TEST

START_TEST(addresses_can_be_looked_up_and_printed)
{
	char name[FI_NAME_MAX], text[200];
	size_t length = sizeof(name);

	open_ends(2);
	ok(fi_av_lookup(ends[0].av, 1, name, &length));
	ck_assert_mem_eq(name, ends[1].name, sizeof(name));
	ck_assert_int_eq(fi_av_lookup(ends[0].av, 2, name, &length), -FI_EINVAL);
	length = 11;
	ck_assert_str_eq(fi_av_straddr(ends[0].av, name, text, &length), "ringway://");
	ck_assert_uint_eq(length, sizeof("ringway://01234567"));
}
END_TEST

static void *read_for_ever(void *result)
{
	struct fi_cq_tagged_entry entry;

	*(ssize_t *)result = fi_cq_sread(ends[0].cq, &entry, 1, NULL, -1);
	return NULL;
}

static void open_thread_safe_end(void)
{
	struct fi_info *hints = usual_hints();

	hints->domain_attr->threading = FI_THREAD_UNSPEC;
	open_end(0, hints, 0);
	introduce(1);
}

START_TEST(a_blocking_read_ends_by_time_signal_or_completion)
{
	pthread_t reader;
	ssize_t result;

	open_thread_safe_end();
	ck_assert_int_eq(fi_cq_sread(ends[0].cq, data, 1, NULL, 5), -FI_EAGAIN);
	ok(pthread_create(&reader, NULL, read_for_ever, &result));
	ok(_i ? fi_cq_signal(ends[0].cq) : fi_send(ends[0].ep, data, 8, NULL, 0, NULL));
	ok(pthread_join(reader, NULL));
	ck_assert_int_eq(result, _i ? -FI_EAGAIN : 1);
}
END_TEST

/* Any thread may read a completion, and counts it for the one that it belongs to. */
static void *talk_to_self(void *arg)
{
	static unsigned int done[THREADS];
	uintptr_t me = (uintptr_t)arg;
	char out[EAGER_BYTES + 8], in[sizeof(out)];
	struct fi_cq_tagged_entry entry;

	for (unsigned int i = 1; i <= 300; i++) {
		size_t length = i % 50 ? 8 : sizeof(out);

		send_to(0, 0, fill_pattern(out, length, i + me), length, me);
		post(0, 0, in, length, me);
		while (__atomic_load_n(&done[me], __ATOMIC_ACQUIRE) < 2 * i)
			if (fi_cq_sread(ends[0].cq, &entry, 1, NULL, 0) == 1)
				__atomic_add_fetch(&done[(uintptr_t)entry.op_context], 1,
						   __ATOMIC_RELEASE);
		quietly(!memcmp(in, out, length));
	}
	return NULL;
}

START_TEST(threads_share_an_endpoint)
{
	pthread_t threads[THREADS];

	open_thread_safe_end();
	for (unsigned int i = 0; i < THREADS; i++)
		ok(pthread_create(&threads[i], NULL, talk_to_self, context_of(i)));
	for (unsigned int i = 0; i < THREADS; i++)
		ok(pthread_join(threads[i], NULL));
	close_end(0);
}
END_TEST

void add_tests(TCase *tests)
{
	start_libfabric();
	add_test(tests, what_is_not_implemented_is_not_offered);
	add_test(tests, bad_calls_are_refused);
	add_test(tests, an_endpoint_needs_its_bindings_and_keeps_to_its_direction);
	add_test(tests, selective_completion_reports_what_was_asked_for_and_errors);
	add_test(tests, closing_drops_unfinished_work_without_completions);
	add_test(tests, addresses_can_be_looked_up_and_printed);
	add_loop_test(tests, a_blocking_read_ends_by_time_signal_or_completion, 2);
	add_test(tests, threads_share_an_endpoint);
}
