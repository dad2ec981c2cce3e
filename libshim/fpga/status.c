// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Why a job failed. */
#include <ringway/fpga.h>

const char *ringway_job_completion_text(const struct ringway_job_completion *completion)
{
	switch (-completion->error) {
	case 0:
		return "success";
	case EINVAL:
		return "its flags are unknown, or its lengths are not the module's";
	case ENOENT:
		return "its buffer is not registered";
	case ERANGE:
		return "it overruns its buffer";
	case EMEDIUMTYPE:
		return "its buffer is a dma-buf, which FPGA jobs cannot use";
	case ENOBUFS:
		return "the ring's requests are over 256 MiB together";
	case ENOMEM:
		return "there is no memory for its request";
	case ENODEV:
		return "there is no board for it ('ringway fpga add' adds one)";
	case ENOEXEC:
		return "none of its boards has the module";
	case EOPNOTSUPP:
		return "it may not be retried, and its boards need two runs that agree";
	case EHOSTDOWN:
		return "its boards do not answer";
	case EIO:
		return "no run of it gave a verified reply";
	case ETIMEDOUT:
		return "its deadline passed";
	case ECANCELED:
		return "it was cancelled";
	default:
		return "an error that is newer than this library";
	}
}
