/* Damaged models are checked or refused by name, and a trial's steps can be compared. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "inspector/kernels/diff.h"
#include "inspector/kernels/formats/model.h"
#include "inspector/kernels/tensorflow/dump.h"
#include "inspector/kernels/tensorflow/read/message.h"
#include "inspector/kernels/tensorflow/read/text.h"
#include "tests/unit/support.h"

#define MODELS GT_FIXTURES "/models/"
enum {
	ROUNDS = 5000,
	SEED = 6,
};

static const char model_text[] =
	"node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }\n"
	"node { name: 'w' op: 'Const' attr { key: 'dtype' value { type: 1 } } attr { key: 'value'\n"
	"  value { tensor { tensor_shape { dim { size: 3 } } float_val: [0, 1.5] } } } }\n"
	"node { name: 'c' op: 'Conv2D' input: ['x', 'w', '^w'] device: '/cpu:0'\n"
	"  attr { key: 'T' value { type: 1 } } attr { key: 'padding' value { s: 'S\\101ME' } }\n"
	"  attr { key: 'strides' value { list { i: [1, 1, 1, 1] } } } }\n"
	"node { name: 'b' op: 'BiasAdd' input: ['c:0', 'w'] attr { key: 'T' value { type: 1 } } }\n"
	"node { name: 'y' op: 'f' input: 'b' attr { key: 'U' value { type: 1 } } }\n"
	"library { function { signature { name: 'f' input_arg { name: 'x' }\n"
	"  output_arg { name: 'y' } attr { name: 'U' type: 'type' } }\n"
	"  node_def { name: 'r' op: 'Relu' input: 'x'\n"
	"    attr { key: 'T' value { placeholder: 'U' } } }\n"
	"  ret { key: 'y' value: 'r:activations:0' } } }\n"
	"versions { producer: 134 }\n";

/* Returns whether the model was checked. If it was refused, the error must name the file. */
static bool check(const struct gt_registry *registry, const void *bytes, size_t size)
{
	gt_autofd int fd = memfd_create("model", MFD_CLOEXEC);
	assert_int_equal(write(fd, bytes, size), size);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_model_file) model = gt_model_file_read(path, NULL, &error);
	g_autoptr(gt_kernel_report) report =
		model ? gt_model_file_check(model, registry, NULL, &error) : NULL;
	if (!report)
		assert_non_null(strstr(error->message, path));
	return report;
}

static void damage(const uint8_t *whole, int size)
{
	g_autoptr(gt_registry) registry = gt_registry_load(MODELS "registry-1.json", NULL);
	g_autoptr(GRand) dice = g_rand_new_with_seed(SEED);
	assert_true(check(registry, whole, (size_t)size));
	int checked = 0;
	for (int round = 0; round < ROUNDS; round++) {
		g_autofree uint8_t *copy = g_memdup2(whole, (size_t)size);
		for (int i = 0; i <= round % 3; i++)
			copy[g_rand_int_range(dice, 0, size)] =
				round % 2 ? whole[g_rand_int_range(dice, 0, size)]
					  : (uint8_t)g_rand_int(dice);
		int kept = round % 5 ? size : g_rand_int_range(dice, 0, size);
		checked += check(registry, copy, (size_t)kept);
	}
	assert_in_range(checked, ROUNDS / 20, ROUNDS - ROUNDS / 20);
}

TEST(damaged_text_is_checked_or_refused)
{
	damage((const uint8_t *)model_text, (int)strlen(model_text));
}

TEST(damaged_binary_is_checked_or_refused)
{
	g_autoptr(GByteArray) binary = g_byte_array_new();
	const uint8_t *text = (const uint8_t *)model_text;
	assert_true(gt_tfproto_text_to_wire(&tf__graph_def__descriptor,
					    (struct gt_bytes){ text, text + strlen(model_text) },
					    &(struct gt_wire_out){ .bytes = binary }, NULL));
	damage(binary->data, (int)binary->len);
}

TEST(what_a_step_added_is_what_the_one_before_lacks)
{
	g_autoptr(GBytes) ops = gt_bytes_map_file(MODELS "ops-1.15.bin", NULL);
	g_autoptr(GBytes) kernels = gt_bytes_map_file(MODELS "kernels-1.15.bin", NULL);
	g_autoptr(gt_registry) before =
		gt_registry_of_step(&(struct gt_trial_step){ .ops = ops }, NULL);
	g_autoptr(gt_registry) after = gt_registry_of_step(
		&(struct gt_trial_step){ .ops = ops, .kernels = kernels }, NULL);
	g_autoptr(GPtrArray) added = gt_registry_diff(before, after);
	g_autoptr(GPtrArray) removed = gt_registry_diff(after, before);
	assert_int_equal(added->len, after->ops->len);
	assert_int_equal(removed->len, 0);
	assert_null(gt_registry_of_step(&(struct gt_trial_step){ 0 }, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(damaged_text_is_checked_or_refused),
		cmocka_unit_test(damaged_binary_is_checked_or_refused),
		cmocka_unit_test(what_a_step_added_is_what_the_one_before_lacks),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
