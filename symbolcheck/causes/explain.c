#include "symbolcheck/causes/explain.h"

#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/causes/dlerror.h"
#include "symbolcheck/causes/pasted_package.h"
#include "symbolcheck/causes/undefined.h"

void gt_explanation_clear(struct gt_explanation *explanation)
{
	g_free(explanation->symbol);
	g_free(explanation->readable);
	g_free(explanation->plugin);
	g_clear_pointer(&explanation->findings, g_ptr_array_unref);
}

char *gt_explanation_find_runtime(const struct gt_rootfs *root, const char *text)
{
	g_autofree char *package = gt_text_capture(
		text,
		"File \"(/[^\"\\n]{1,4096}-packages/(?:tensorflow(?:_core)?|torch|onnxruntime))/");
	return package && gt_rootfs_test(root, package, G_FILE_TEST_IS_DIR)
		       ? g_steal_pointer(&package)
		       : NULL;
}

/* The error may come from another machine, so the local plugin counts only if it fails alike. */
static bool explain_by_plugin(struct gt_batch *batch, struct gt_explanation *explanation)
{
	const char *path = explanation->plugin;
	if (!path || !gt_rootfs_test(batch->root, path, G_FILE_TEST_IS_REGULAR) ||
	    !gt_batch_add(batch, path, NULL))
		return false;
	const struct gt_plugin_result *result = batch->results->pdata[0];
	if (result->loads || (explanation->symbol &&
			      !g_ptr_array_find_with_equal_func(
				      result->unresolved, explanation->symbol, g_str_equal, NULL)))
		return false;
	explanation->result = result;
	explanation->runtime = result->runtime;
	explanation->findings = g_ptr_array_ref(result->findings);
	return true;
}

static const struct gt_framework_files *framework_behind(const char *symbol)
{
	return gt_name_is_protobuf(symbol) || gt_name_is_abseil(symbol)
		       ? &gt_tensorflow_files
		       : gt_framework_files_of_symbol(symbol);
}

static bool explain_symbol(struct gt_batch *batch, struct gt_explanation *explanation,
			   GError **error)
{
	const char *symbol = explanation->symbol;
	const struct gt_framework_files *framework =
		batch->against ? gt_framework_files_of_symbol(symbol) : framework_behind(symbol);
	bool is_mangled = !strstr(symbol, "::");
	if (is_mangled && (framework || batch->against)) {
		explanation->runtime =
			gt_batch_runtime(batch, framework, batch->against ? error : NULL);
		if (!explanation->runtime && batch->against)
			return false;
	}
	if (explanation->runtime) {
		g_autoptr(gt_classification) classes =
			gt_classify(explanation->runtime, NULL, NULL, symbol);
		gt_classification_explain(classes, explanation->findings);
	} else {
		gt_dlerror_rank_causes(symbol, explanation->findings);
	}
	return true;
}

static bool explain_missing_symbol(struct gt_batch *batch, const char *text,
				   struct gt_explanation *explanation, GError **error)
{
	g_autofree char *package = gt_pasted_package_of(explanation->plugin);
	bool names_library =
		gt_pasted_package_explain_library(text, explanation->symbol, explanation->findings);
	if (!names_library && !explain_symbol(batch, explanation, error))
		return false;
	if (!names_library && package)
		gt_pasted_package_adapt(package, explanation->symbol, explanation->findings);
	if (package || names_library)
		gt_gap_add(batch->gaps, "which copies of the libraries were loaded",
			   "the environment of the error is not at hand, or does not fail in this "
			   "way now",
			   "Run `opcheck imports` where the error happened: it names the library "
			   "and the command that mends it.");
	else if (explanation->runtime)
		gt_gap_add(batch->gaps, "what else the plugin lacks",
			   "the loader names only one symbol, and the plugin was not looked at",
			   "Run `opcheck PLUGIN` where the error happened.");
	else
		gt_gap_add(batch->gaps, "which of these it is",
			   "only the name of the symbol was looked at",
			   "Run `opcheck PLUGIN` where the error happened: it tells them apart.");
	return gt_batch_settle(batch, error);
}

bool gt_explanation_make(struct gt_batch *batch, const char *name, const char *text,
			 struct gt_explanation *ret, GError **error)
{
	ret->symbol = gt_dlerror_symbol(text);
	ret->readable = ret->symbol ? gt_name_readable(ret->symbol) : NULL;
	ret->plugin = ret->plugin ? ret->plugin : gt_dlerror_plugin(text);
	if (explain_by_plugin(batch, ret))
		return true;
	ret->findings = gt_findings_new();
	if (ret->symbol)
		return explain_missing_symbol(batch, text, ret, error);
	gt_findings_add(ret->findings, gt_dlerror_explain(text));
	return ret->findings->len ||
	       gt_fail(error, GT_ERROR_FORMAT,
		       "%s holds no symbol, and no error from loading a library or finding an op",
		       name);
}
