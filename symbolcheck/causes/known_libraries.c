#include "symbolcheck/causes/known_libraries.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

enum {
	FIRST_CUDA_WHEEL = 11,
	FIRST_CUDA_WITHOUT_SUFFIX = 13, /**< From then on, the toolkit's wheels have no "-cu13". */
};

static const struct wheel {
	const char *glob, *family;
	bool has_cuda_version; /**< Its soname has the toolkit's major version. */
	bool is_apart;	       /**< It is no part of the toolkit, so its wheel keeps the suffix. */
} wheels[] = {
	{ "libcudart.so*", "nvidia-cuda-runtime", true, false },
	{ "libcublas*.so*", "nvidia-cublas", true, false },
	{ "libnvrtc*.so*", "nvidia-cuda-nvrtc", true, false },
	{ "libcupti.so*", "nvidia-cuda-cupti", true, false },
	{ "libnvJitLink.so*", "nvidia-nvjitlink", true, false },
	{ "libnvjpeg.so*", "nvidia-nvjpeg", true, false },
	{ "libcufft*.so*", "nvidia-cufft", false, false },
	{ "libcurand.so*", "nvidia-curand", false, false },
	{ "libcusolver*.so*", "nvidia-cusolver", false, false },
	{ "libcusparse.so*", "nvidia-cusparse", false, false },
	{ "libcufile*.so*", "nvidia-cufile", false, false },
	{ "libnvToolsExt.so*", "nvidia-nvtx", false, false },
	{ "libcusparseLt.so*", "nvidia-cusparselt", false, true },
	{ "libcudnn*.so*", "nvidia-cudnn", false, true },
	{ "libnccl.so*", "nvidia-nccl", false, true },
	{ "libnvshmem*.so*", "nvidia-nvshmem", false, true },
	{ "libmkl_*.so*", "mkl", false, false },
	{ "libiomp5.so*", "intel-openmp", false, false },
};

static const struct wheel *wheel_of(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(wheels); i++)
		if (GT_MATCHES(name, wheels[i].glob))
			return &wheels[i];
	return NULL;
}

bool gt_library_is_driver(const char *name)
{
	return GT_MATCHES(name, "libcuda.so*", "libnvidia-*.so*", "libnvcuvid.so*");
}

static int major_version(const char *name)
{
	const char *suffix = strstr(name, ".so.");
	return suffix ? (int)(strtol(suffix + strlen(".so."), NULL, 10) % 1000) : 0;
}

int gt_library_cuda_version(const char *name)
{
	const struct wheel *wheel = wheel_of(name);
	return wheel && wheel->has_cuda_version ? major_version(name) : 0;
}

const char *gt_library_wheel_family(const char *name)
{
	const struct wheel *wheel = wheel_of(name);
	return wheel ? wheel->family : NULL;
}

char *gt_library_wheel(const char *name, int cuda)
{
	const struct wheel *wheel = wheel_of(name);
	if (!wheel)
		return NULL;
	if (!g_str_has_prefix(wheel->family, "nvidia-"))
		return g_strconcat(wheel->family, GT_MATCHES(name, "libmkl_*.so.1") ? "<2022" : "",
				   NULL);
	cuda = gt_library_cuda_version(name) ? gt_library_cuda_version(name) : cuda;
	if (cuda < FIRST_CUDA_WHEEL)
		return NULL;
	GString *spec = g_string_new(wheel->family);
	if (wheel->is_apart || cuda < FIRST_CUDA_WITHOUT_SUFFIX)
		g_string_append_printf(spec, "-cu%d", cuda);
	if (GT_MATCHES(name, "libcudnn*.so.*"))
		g_string_append_printf(spec, "==%d.*", major_version(name));
	return g_string_free(spec, FALSE);
}

const char *gt_library_debian_package(const char *name)
{
	static const char *const packages[][2] = {
		{ "libgomp.so.1", "libgomp1" },
		{ "libatomic.so.1", "libatomic1" },
		{ "libstdc++.so.6", "libstdc++6" },
		{ "libgfortran.so.5", "libgfortran5" },
		{ "libopenblas.so.0", "libopenblas0" },
		{ "libGL.so.1", "libgl1" },
		{ "libg[tl][hi]*-2.0.so.0", "libglib2.0-0" },
		{ "libxcb.so.1", "libxcb1" },
		{ "libSM.so.6", "libsm6" },
		{ "libXext.so.6", "libxext6" },
		{ "libXrender.so.1", "libxrender1" },
		{ "libnuma.so.1", "libnuma1" },
		{ "libsndfile.so.1", "libsndfile1" },
		{ "libusb-1.0.so.0", "libusb-1.0-0" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(packages); i++)
		if (GT_MATCHES(name, packages[i][0]))
			return packages[i][1];
	return NULL;
}

const struct gt_known_symbol *gt_known_symbol_find(const char *symbol)
{
	static const struct gt_known_symbol known[] = {
		{ "iJIT_*", "libmkl_core.so",
		  "MKL dropped the iJIT_ functions in 2024.1, and older builds of PyTorch take "
		  "them from it.",
		  "mkl<2024.1" },
		{ "nccl[A-Z]*", "libnccl.so", NULL, NULL },
		{ "__nvJitLink*", "libnvJitLink.so", NULL, NULL },
		{ "cudnn[A-Z]*", "libcudnn.so", NULL, NULL },
		{ "cublasLt[A-Z]*", "libcublasLt.so", NULL, NULL },
		{ "cublas[A-Z]*", "libcublas.so", NULL, NULL },
		{ "cusparse[A-Z]*", "libcusparse.so", NULL, NULL },
		{ "cusolver[A-Z]*", "libcusolver.so", NULL, NULL },
		{ "cupti[A-Z]*", "libcupti.so", NULL, NULL },
		{ "mkl_*", "libmkl_core.so", NULL, NULL },
		{ "__kmpc_*", "libiomp5.so", NULL, NULL },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
		if (GT_MATCHES(symbol, known[i].glob))
			return &known[i];
	return NULL;
}
