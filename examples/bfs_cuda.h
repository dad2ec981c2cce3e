/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Runs the search on a GPU's threads: exports its memory, and gives it the doorbells. */
#ifndef BFS_CUDA_H
#define BFS_CUDA_H

#include <cuda.h>
#include <unistd.h>

#define THREADS		 16384
#define BLOCK_THREADS	 128
#define QUEUES_PER_DRIVE 8
#define DEPTH		 RINGWAY_SHARED_MAX_DEPTH

/* Memory is contiguous on the bus within such a page, so no ring crosses one. */
#define GPU_PAGE_SIZE (64UL << 10)

static void check_cuda(cudaError_t error)
{
	if (error)
		errx(1, "CUDA: %s", cudaGetErrorString(error));
}

static int result_of(cudaError_t error)
{
	if (error)
		warnx("CUDA: %s", cudaGetErrorString(error));
	return error ? -EIO : 0;
}

static int gpu_unmap(void *host)
{
	return result_of(cudaHostUnregister(host));
}

static int gpu_map(void *host, size_t length, bool io, void **address)
{
	unsigned int flags = cudaHostRegisterMapped | (io ? cudaHostRegisterIoMemory : 0);
	int error = result_of(cudaHostRegister(host, length, flags));

	if (error)
		return error;
	error = result_of(cudaHostGetDevicePointer(address, host, 0));
	if (error)
		gpu_unmap(host);
	return error;
}

/* A copy from pageable memory may return before it has arrived. */
static int gpu_copy(void *to, const void *from, size_t length)
{
	int error = result_of(cudaMemcpy(to, from, length, cudaMemcpyDefault));

	return error ? error : result_of(cudaDeviceSynchronize());
}

static const struct ringway_peer gpu = { gpu_map, gpu_unmap, gpu_copy };
static const struct ringway_peer *const peer = &gpu;

static void *allocate(size_t length)
{
	void *memory;

	check_cuda(cudaMalloc(&memory, length));
	check_cuda(cudaMemset(memory, 0, length));
	return memory;
}

static void copy(void *to, const void *from, size_t length)
{
	if (gpu_copy(to, from, length))
		exit(1);
}

static struct ringway_buffer *make_buffer(struct ringway_context *context, size_t length)
{
	size_t whole = length + -length % GPU_PAGE_SIZE;
	char *memory = (char *)allocate(whole + GPU_PAGE_SIZE);
	struct ringway_buffer *buffer;
	CUresult result;
	int fd;

	memory += -(uintptr_t)memory % GPU_PAGE_SIZE;
	result = cuMemGetHandleForAddressRange(&fd, (CUdeviceptr)memory, whole,
					       CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0);
	if (result)
		errx(1, "this GPU or its driver cannot export a dma-buf (CUDA error %d)", result);
	check(ringway_buffer_import(context, fd, 0, whole, memory, &buffer));
	close(fd);
	return buffer;
}

static __global__ void level_kernel(struct search search)
{
	search_level(&search, blockIdx.x * blockDim.x + threadIdx.x);
}

static void run_level(const struct search *search)
{
	void *arguments[] = { (void *)search };

	check_cuda(
		cudaLaunchKernel(level_kernel, THREADS / BLOCK_THREADS, BLOCK_THREADS, arguments));
	check_cuda(cudaDeviceSynchronize());
}

#endif
