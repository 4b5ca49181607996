/* Whether a runtime takes the StableHLO module of an XlaCallModule node, as JAX and Keras export
 * it. */
#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/tensorflow/checker.h"
#include "inspector/kernels/tensorflow/read/attribute.h"

/* A runtime that named its versions has read the agent's module, which is of this one. */
#define OLDEST_STABLEHLO "0.9.0"
#define WHETHER "whether XLA can compile the module of XlaCallModule"

static void refuse(const struct gt_checker *checker, const struct gt_plan_node *node,
		   const char *what, const char *advice)
{
	struct gt_finding *finding = gt_checker_add_finding(
		checker, node, "kernel-refuses", GT_SEVERITY_ERROR, "XlaCallModule %s", what);
	if (finding)
		finding->advice = g_strdup(advice);
}

static bool fits_platform(const struct gt_checker *checker, const struct gt_plan_node *node,
			  const char *device_type)
{
	const char *given = gt_attribute_value(node->attributes, "platforms");
	const char *unchecked = gt_attribute_value(node->attributes, "disabled_checks");
	if (!GT_MATCHES(given, "[[]?*]"))
		return true;
	g_autofree char *platforms = g_ascii_strup(given + 1, (gssize)strlen(given) - 2);
	bool is_gpu = g_str_has_suffix(device_type, "GPU");
	if (is_gpu ? GT_MATCHES(platforms, "*CUDA*", "*ROCM*")
		   : strstr(platforms,
			    g_str_has_suffix(device_type, "CPU") ? "CPU" : device_type) != NULL)
		return true;
	if (GT_MATCHES(unchecked, "*platform*"))
		return true;
	g_autofree char *what = g_strdup_printf("was exported for %s, and would run on the %s",
						platforms, device_type);
	refuse(checker, node, what,
	       "Export it for this platform too: jax2tf.convert(..., "
	       "native_serialization_platforms=(\"cpu\", \"cuda\")), or export on a machine like "
	       "this one.");
	return false;
}

static const char *fact(const struct gt_checker *checker, const char *key)
{
	return json_string_value(json_object_get(
		json_object_get(checker->registry->document, "xla_call_module"), key));
}

static bool fits_version(const struct gt_checker *checker, const struct gt_plan_node *node)
{
	const char *version = gt_attribute_value(node->attributes, "version");
	const char *oldest = fact(checker, "oldest"), *newest = fact(checker, "newest");
	bool is_new = version && newest && strverscmp(version, newest) > 0;
	if (!is_new && !(version && oldest && strverscmp(version, oldest) < 0))
		return true;
	g_autofree char *what =
		g_strdup_printf("has version %s, and this runtime takes %s at %s", version,
				is_new ? newest : oldest, is_new ? "most" : "least");
	refuse(checker, node, what,
	       is_new ? "Use a newer TensorFlow, or export with an older JAX or a lower "
			"--jax_export_calling_convention_version."
		      : "Export the model again with a newer JAX.");
	return false;
}

void gt_checker_check_xla_module(const struct gt_checker *checker, const struct gt_plan_node *node,
				 const char *device_type)
{
	bool fits = fits_platform(checker, node, device_type);
	if (!fits_version(checker, node) || !fits)
		return;
	const Tf__AttrValue *module =
		gt_tfproto_attribute_find(node->def->attr, node->def->n_attr, "module");
	// The name of the producer follows the magic number and one byte for the format's version.
	g_autofree char *head =
		module && module->s.len > 5
			? g_strndup((const char *)module->s.data + 5, module->s.len - 5)
			: NULL;
	const char *written =
		GT_MATCHES(head, "StableHLO_v*") ? head + strlen("StableHLO_v") : NULL;
	const char *readable = fact(checker, "stablehlo");
	if (!readable && fact(checker, "newest") && GT_MATCHES(written, OLDEST_STABLEHLO))
		readable = OLDEST_STABLEHLO;
	if (written && readable && strverscmp(written, readable) > 0) {
		g_autofree char *why =
			g_strdup_printf("it is StableHLO %s, and this runtime has %s, which reads "
					"it only if it uses nothing newer",
					written, readable);
		gt_kernel_report_add_gap(checker->report, WHETHER, why,
					 "run it once, or use a newer TensorFlow");
	} else if (fact(checker, "newest") && !readable) {
		gt_kernel_report_add_gap(checker->report, WHETHER,
					 "this runtime does not say which StableHLO it reads",
					 "run it once");
	} else if (!readable) {
		gt_kernel_report_add_gap(
			checker->report, WHETHER,
			"the registry does not say which versions the runtime takes",
			"save the registry again, or run it once");
	} else if (!written || !module->is_plain_module) {
		gt_kernel_report_add_gap(
			checker->report, WHETHER,
			"it may hold custom calls, and XLA does not list their targets",
			"run it once");
	}
}
