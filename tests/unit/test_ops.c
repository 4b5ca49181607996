#include "common/freestanding/tensorflow/ops.h"
#include "common/freestanding/tensorflow/types.h"
#include "tests/unit/support.h"

TEST(an_op_is_not_classed_with_one_that_only_sounds_like_it)
{
	static const struct {
		const char *op;
		enum gt_action want;
	} cases[] = {
		{ "_HostRecv", GT_ACTION_RECEIVE },
		{ "Recv", GT_ACTION_COMPUTE },
		{ "_NcclBroadcastRecv", GT_ACTION_COMPUTE },
		{ "CollectiveBcastRecv", GT_ACTION_COLLECTIVE },
		{ "_Send", GT_ACTION_SEND },
		{ "_NcclReduceSend", GT_ACTION_COMPUTE },
		{ "CollectiveReduceV2", GT_ACTION_COLLECTIVE },
		{ "CollectiveAssignGroupV2", GT_ACTION_COMPUTE },
		{ "OrderedMapStage", GT_ACTION_GIVE },
		{ "OrderedMapUnstage", GT_ACTION_TAKE },
		{ "StageSize", GT_ACTION_COMPUTE },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		if (gt_tf_op_of(cases[i].op)->action != cases[i].want)
			fail_msg("%s has the action %d", cases[i].op,
				 gt_tf_op_of(cases[i].op)->action);
}

TEST(types_are_named_as_tensorflow_names_them)
{
	static const struct {
		int32_t type;
		const char *want;
	} cases[] = {
		{ 1, "float" },	   { 103, "int32_ref" },    { 24, "float8_e5m2" },
		{ 29, "int4" },	   { 33, "float4_e2m1fn" }, { 57, "type 57" },
		{ -1, "type -1" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		char name[32];
		gt_tf_type_name(cases[i].type, name, sizeof name);
		assert_string_equal(name, cases[i].want);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_op_is_not_classed_with_one_that_only_sounds_like_it),
		cmocka_unit_test(types_are_named_as_tensorflow_names_them),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
