# shellcheck shell=bash
# The CUDA code: compiled where there is nvcc, and run where there is a GPU.

build_with_nvcc() {
	command -v "${NVCC:-nvcc}" >/dev/null || skip 'there is no nvcc'
	env -u MAKEFLAGS -u MAKELEVEL make "$1"
}

test_the_example_compiles() {
	build_with_nvcc build/examples/bfs_gpu
}

test_65536_gpu_threads_read_checked_data() {
	build_with_nvcc build/tests/check/shared_gpu
	# Its status is 77, which skips, if there is no GPU.
	build/tests/check/shared_gpu || exit
}
