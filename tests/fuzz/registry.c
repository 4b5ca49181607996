/* A registry, read whole and in part, and a model checked against it. */
#include "inspector/kernels/formats/model.h"
#include "tests/fuzz/fuzz.h"

bool fuzz(struct input input)
{
	const char *path = input_as_file(input);
	GError *error = NULL;
	g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
	g_hash_table_add(wanted, "Relu");
	g_autoptr(gt_registry) part = gt_registry_load_part(path, wanted, &error);
	accepted(part, &error);

	g_autoptr(gt_registry) registry = gt_registry_load(path, &error);
	if (!accepted(registry, &error))
		return false;
	g_free(gt_registry_text(registry));
	static const char *const models[GT_FAMILIES] = {
		[GT_FAMILY_TENSORFLOW] = GT_FIXTURES "/../fuzz/corpus/model/convolution.pbtxt",
		[GT_FAMILY_LITERT] = GT_FIXTURES "/../fuzz/corpus/litert/everything.tflite",
		[GT_FAMILY_ONNX] = GT_FIXTURES "/../fuzz/corpus/onnx/half.onnx",
	};
	g_autoptr(gt_model_file) model = gt_model_file_read(models[registry->family], NULL, NULL);
	g_autoptr(gt_kernel_report) report = gt_model_file_check(model, registry, NULL, &error);
	return accepted(report, &error);
}
