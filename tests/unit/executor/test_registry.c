#include "tests/unit/executor/support.h"

static enum ex_outcome fail_silently(__attribute__((unused)) struct ex_op *op)
{
	return EX_FAILED;
}

TEST(a_kernel_is_chosen_by_op_and_type)
{
	const struct ex_registry *registry = ex_task_registry(client);
	assert_string_equal(ex_registry_find(registry, "Mul", EX_FLOAT)->name, "MulOp<float>");
	assert_string_equal(ex_registry_find(registry, "Mul", EX_INT32)->name, "MulOp<int32>");
	assert_string_equal(ex_registry_find(registry, "Identity", EX_INT32)->name, "IdentityOp");
	assert_null(ex_registry_find(registry, "SumSquares", EX_INT32));
	assert_null(ex_registry_find(registry, "Conv2D", EX_FLOAT));
}

TEST(a_missing_kernel_is_reported_until_its_plugin_is_loaded)
{
	struct ex_tensor matrix = { EX_FLOAT, 4, .floats = { 1, 2, 3, 4 } };
	struct ex_tensor ones = { EX_FLOAT, 2, .floats = { 1, 1 } };
	add_graph(client,
		  GRAPH("fit", NULL, NODE("weights", "Arg", EX_FLOAT),
			NODE("examples", "Const", EX_FLOAT, .value = matrix),
			NODE("labels", "Const", EX_FLOAT, .value = ones),
			NODE("errors", "LinearResiduals", EX_FLOAT,
			     FROM("examples", "weights", "labels")),
			NODE("slope", "LinearGradient", EX_FLOAT, FROM("examples", "errors")),
			NODE("out", "Retval", EX_FLOAT, FROM("slope"))));
	struct ex_error error = fetch_error("fit", ones);
	assert_int_equal(error.kind, GT_RT_ERROR_NO_KERNEL);
	assert_says(error, "'LinearResiduals' with T=float");
	assert_string_equal(take_reports(), "no kernel for errors, ");

	assert_true(ex_registry_load(ex_task_registry(client), LINEAR_PLUGIN, &error));
	// The residuals are 2 and 6.
	struct ex_tensor slope = fetch("fit", ones);
	assert_int_equal(slope.count, 2);
	assert_float_equal(slope.floats[0], 20, 0);
	assert_float_equal(slope.floats[1], 28, 0);
	assert_says(fetch_error("fit", ex_float(1)), "a row of examples for each label");
}

TEST(a_library_that_is_no_usable_plugin_is_refused)
{
	static const char *const cases[][2] = {
		{ LINEAR_PLUGIN ".absent", "cannot load a plugin" },
		{ "libm.so.6", "does not export ex_plugin" },
		{ LINEAR_PLUGIN, "LinearResiduals already has a kernel" },
	};
	struct ex_registry *registry = ex_task_registry(client);
	struct ex_error error;
	assert_true(ex_registry_load(registry, LINEAR_PLUGIN, &error));
	for (size_t i = 0; i < EX_COUNT(cases); i++) {
		assert_false(ex_registry_load(registry, cases[i][0], &error));
		assert_says(error, cases[i][1]);
	}
	assert_int_equal(registry->plugin_count, 1);
}

TEST(a_plugin_is_taken_whole_or_not_at_all)
{
	static const struct ex_kernel good[] = {
		{ "New", "NewOp", fail_silently, .type = EX_FLOAT }, { 0 }
	};
	static const struct ex_kernel no_function[] = { { .op = "New" }, { 0 } };
	static const struct ex_kernel clashing[] = {
		{ "New", "NewOp", fail_silently, .type = EX_FLOAT },
		{ "Mul", "MulOp", fail_silently, .type = EX_ANY },
		{ 0 },
	};
	static const struct {
		struct ex_plugin plugin;
		const char *says;
	} cases[] = {
		{ { EX_PLUGIN_ABI + 1, good }, "was built for ABI" },
		{ { EX_PLUGIN_ABI, no_function }, "malformed" },
		{ { EX_PLUGIN_ABI, clashing }, "Mul already has a kernel" },
	};
	struct ex_registry *registry = ex_task_registry(client);
	struct ex_error error;
	for (size_t i = 0; i < EX_COUNT(cases); i++) {
		assert_false(ex_registry_add(registry, &cases[i].plugin, &error));
		assert_says(error, cases[i].says);
		assert_null(ex_registry_find(registry, "New", EX_FLOAT));
	}
	assert_true(ex_registry_add(registry, &(struct ex_plugin){ EX_PLUGIN_ABI, good }, &error));
	add_graph(client, GRAPH("new", NULL, NODE("quiet", "New", EX_FLOAT)));
	assert_says(fetch_error("new", ex_float(0)), "quiet failed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_TASKS(a_kernel_is_chosen_by_op_and_type),
		WITH_TASKS(a_missing_kernel_is_reported_until_its_plugin_is_loaded),
		WITH_TASKS(a_library_that_is_no_usable_plugin_is_refused),
		WITH_TASKS(a_plugin_is_taken_whole_or_not_at_all),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
