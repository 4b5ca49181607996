#include "runtime/tensorflow/params.h"

#include "common/freestanding/layout/rtti.h"
#include "common/freestanding/tensorflow/kernel.h"
#include "runtime/slots.h"
#include "runtime/tensorflow/loaded.h"
#include "runtime/tensorflow/status.h"

#define HEAD (8 * GT_WORD)
#define PARAMS_REACH (48 * GT_WORD)
enum {
	MOST_ATTEMPTS = 1000
};

struct gt_tfprobe_params_layout gt_tfprobe_params_layout;

/* Returns the offset of the Status, which comes just before the Params pointer, or 0. */
static uint32_t find_status(uint64_t context, uint64_t params)
{
	for (uint32_t at = 2 * GT_WORD; at <= HEAD; at += GT_WORD)
		if (gt_tfprobe_word_at(context + at) == params &&
		    gt_tfprobe_status_is_ok(gt_tfprobe_word_at(context + at - GT_WORD)))
			return at - GT_WORD;
	return 0;
}

/* Returns the offset of the OpKernel pointer, which comes just before the device pointer, or 0. */
static uint32_t find_kernel(uint64_t params)
{
	for (uint32_t at = GT_WORD; at <= HEAD; at += GT_WORD)
		if (gt_tf_is_kernel(&gt_tfprobe_memory, gt_tfprobe_word_at(params + at)) &&
		    gt_rtti_is_a(&gt_tfprobe_memory, gt_tfprobe_word_at(params + at + GT_WORD),
				 "N10tensorflow10DeviceBaseE"))
			return at;
	return 0;
}

bool gt_tfprobe_params_learn(uint64_t context, uint64_t params)
{
	static uint32_t attempts;
	if (GET(attempts) >= MOST_ATTEMPTS)
		return false;
	uint32_t status = find_status(context, params), kernel = find_kernel(params);
	if (status && kernel) {
		SET(gt_tfprobe_params_layout.status, status);
		__atomic_store_n(&gt_tfprobe_params_layout.kernel, kernel, __ATOMIC_RELEASE);
		return true;
	}
	if (ADD(attempts, 1) == 1 || GET(attempts) == MOST_ATTEMPTS)
		gt_rt_add_gap("some kernels",
			      "the probe does not understand this build's OpKernelContext",
			      "please report the TensorFlow version");
	return false;
}

static bool is_function(uint64_t address)
{
	struct gt_tfprobe_callback function;
	return gt_peek_bytes(&gt_tfprobe_memory, address, &function, sizeof function) &&
	       gt_tfprobe_is_tensorflow_code((uintptr_t)function.manage) &&
	       gt_tfprobe_is_tensorflow_code((uintptr_t)function.invoke);
}

struct gt_tfprobe_run *gt_tfprobe_params_find_run(uint64_t params, uint64_t kernel)
{
	uint64_t id = gt_tfprobe_word_at(params);
	uint32_t runner = GET(gt_tfprobe_params_layout.runner);
	if (runner)
		return gt_tfprobe_run_find(gt_tfprobe_word_at(params + runner), id);
	if (gt_tfprobe_table_find(GT_TFPROBE_KEY_KERNEL, kernel))
		return NULL;
	for (uint32_t at = GET(gt_tfprobe_params_layout.kernel); at < PARAMS_REACH; at += GT_WORD) {
		uint64_t function = gt_peek_word(&gt_tfprobe_memory, params + at);
		struct gt_tfprobe_run *run =
			is_function(function) ? gt_tfprobe_run_find(function, id) : NULL;
		if (run) {
			SET(gt_tfprobe_params_layout.runner, at);
			return run;
		}
	}
	return NULL;
}
