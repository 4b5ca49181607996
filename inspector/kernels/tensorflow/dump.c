#include "inspector/kernels/tensorflow/dump.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/child.h"
#include "common/base/text.h"
#include "common/installed/agent.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/tensorflow/read/attribute.h"
#include "inspector/kernels/tensorflow/read/model.h"

static json_t *owned_text(char *text)
{
	json_t *json = gt_json_text(text);
	g_free(text);
	return json;
}

static json_t *attribute_json(const Tf__AttrDef *def)
{
	return json_pack("{so so so* so* so*}", "name", gt_json_text(def->name), "type",
			 gt_json_text(def->type), "default",
			 def->default_value
				 ? owned_text(gt_tfproto_attribute_text(def->default_value))
				 : NULL,
			 "allowed", owned_text(gt_tfproto_attribute_choices(def->allowed_values)),
			 "minimum", def->has_minimum ? json_integer(def->minimum) : NULL);
}

static json_t *op_json(const Tf__OpDef *def)
{
	json_t *attributes = json_array();
	for (size_t i = 0; i < def->n_attr; i++)
		json_array_append_new(attributes, attribute_json(def->attr[i]));
	const Tf__OpDef__Deprecation *end = def->deprecation;
	return json_pack("{so so* so* so* so s[]}", "name", gt_json_text(def->name), "stateful",
			 def->is_stateful ? json_true() : NULL, "removed_in",
			 end ? json_integer(end->version) : NULL, "replacement",
			 end ? gt_json_text(end->explanation) : NULL, "attrs", attributes,
			 "kernels");
}

static json_t *kernel_json(const Tf__KernelDef *def)
{
	json_t *constraints = def->n_constraint ? json_object() : NULL;
	for (size_t i = 0; i < def->n_constraint; i++)
		gt_json_put(constraints, def->constraint[i]->name,
			    owned_text(gt_tfproto_attribute_choices(
				    def->constraint[i]->allowed_values)));
	return json_pack("{so so* so* so*}", "device", gt_json_text(def->device_type), "label",
			 *def->label ? gt_json_text(def->label) : NULL, "priority",
			 def->priority ? json_integer(def->priority) : NULL, "constraints",
			 constraints);
}

static int compare_ops(const void *a, const void *b)
{
	return strcmp((*(Tf__OpDef *const *)a)->name, (*(Tf__OpDef *const *)b)->name);
}

/* One kernel, with the text by which it is sorted. */
struct listed_kernel {
	const char *op;
	json_t *json;
	char *text;
};

static int compare_kernels(const void *a, const void *b)
{
	return strcmp(((const struct listed_kernel *)a)->text,
		      ((const struct listed_kernel *)b)->text);
}

static void add_kernels(GHashTable *lists, const Tf__KernelList *kernels)
{
	g_autofree struct listed_kernel *sorted = g_new(struct listed_kernel, kernels->n_kernel);
	for (size_t i = 0; i < kernels->n_kernel; i++) {
		json_t *json = kernel_json(kernels->kernel[i]);
		sorted[i] = (struct listed_kernel){ kernels->kernel[i]->op, json,
						    json_dumps(json, JSON_COMPACT) };
	}
	qsort(sorted, kernels->n_kernel, sizeof *sorted, compare_kernels);
	for (size_t i = 0; i < kernels->n_kernel; i++) {
		// A kernel whose op is not registered can never be chosen, and is dropped here.
		json_array_append_new(g_hash_table_lookup(lists, sorted[i].op), sorted[i].json);
		free(sorted[i].text);
	}
}

/* Ops and kernels are sorted, because TensorFlow lists them in the order of a hash table. */
static json_t *ops_json(Tf__OpList *ops, const Tf__KernelList *kernels)
{
	json_t *array = json_array();
	g_autoptr(GHashTable) lists = g_hash_table_new(g_str_hash, g_str_equal);
	qsort(ops->op, ops->n_op, sizeof *ops->op, compare_ops);
	for (size_t i = 0; i < ops->n_op; i++) {
		json_t *op = op_json(ops->op[i]);
		g_hash_table_insert(lists, ops->op[i]->name, json_object_get(op, "kernels"));
		json_array_append_new(array, op);
	}
	if (kernels->n_kernel)
		add_kernels(lists, kernels);
	return array;
}

static void add_xla_limits(json_t *document, const char *message)
{
	static const char *const limits[][2] = { { "oldest", "Must be >= (\\d+)" },
						 { "newest", "Must be <= (\\d+)" },
						 { "stablehlo", "using StableHLO_v([\\d.]*\\d)" } };
	if (!json_object_get(document, "xla_call_module"))
		gt_json_put(document, "xla_call_module", json_object());
	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
		gt_json_put(json_object_get(document, "xla_call_module"), limits[i][0],
			    owned_text(gt_text_capture(message, limits[i][1])));
}

static void add_fact(json_t *document, const char *key, const char *value)
{
	if (g_str_equal(key, GT_FACT_VERSION)) {
		gt_json_put(document, "runtime",
			    owned_text(g_strconcat("TensorFlow ", value, NULL)));
		gt_json_put(document, "tensorflow", gt_json_text(value));
	} else if (g_str_equal(key, GT_FACT_DEVICE)) {
		struct gt_device device = gt_device_parse(value);
		json_array_append_new(
			json_object_get(document, "devices"),
			owned_text(g_strdup_printf("%s:%" PRId64, device.type, device.index)));
	} else if (g_str_equal(key, GT_FACT_XLA_REFUSAL)) {
		add_xla_limits(document, value);
	} else {
		gt_json_put(document,
			    g_str_equal(key, GT_FACT_ONEDNN) ? "onednn" : "ignores_unknown_attrs",
			    json_boolean(*value == '1'));
	}
}

static json_t *header_json(const char *facts)
{
	json_t *document =
		json_pack("{ss si ss ss s[] s[] sb sb}", "format", GT_REGISTRY_FORMAT, "version",
			  GT_REGISTRY_VERSION, "runtime", "TensorFlow", "tensorflow", "", "plugins",
			  "devices", "ignores_unknown_attrs", false, "onednn", false);
	g_auto(GStrv) lines = g_strsplit(facts ? facts : "", "\n", -1);
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = g_strsplit(*line, " ", 2);
		if (g_strv_length(words) == 2)
			add_fact(document, words[0], words[1]);
	}
	return document;
}

static void *read_list(const ProtobufCMessageDescriptor *type, GBytes *bytes, GError **error)
{
	g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
	return gt_tfproto_read(type, gt_bytes_of(bytes ? bytes : nothing), false, error);
}

struct gt_registry *gt_registry_of_step(const struct gt_trial_step *step, GError **error)
{
	g_autoptr(ProtobufCMessage) ops = read_list(&tf__op_list__descriptor, step->ops, error);
	g_autoptr(ProtobufCMessage) kernels =
		ops ? read_list(&tf__kernel_list__descriptor, step->kernels, error) : NULL;
	if (!kernels)
		return NULL;
	if (!((Tf__OpList *)ops)->n_op) {
		gt_fail(error, GT_ERROR_FORMAT, "it lists no ops");
		return NULL;
	}
	json_t *document = header_json(step->facts);
	gt_json_put(document, "ops", ops_json((Tf__OpList *)ops, (Tf__KernelList *)kernels));
	return gt_registry_new(document, error);
}

static struct gt_registry *whole_registry(const struct gt_trial_step *step,
					  const char *const *plugins, GError **error)
{
	if (!step->kernels) {
		gt_fail(error, GT_ERROR_FORMAT,
			"it has no TF_GetAllRegisteredKernels, which came with TensorFlow 1.11");
		return NULL;
	}
	struct gt_registry *registry = gt_registry_of_step(step, error);
	for (; registry && plugins && *plugins; plugins++)
		json_array_append_new(json_object_get(registry->document, "plugins"),
				      gt_json_text(gt_text_basename(*plugins)));
	return registry;
}

static bool has_succeeded(const struct gt_trial_step *step, const char *activity, int64_t limit_ns,
			  GError **error)
{
	if (step->end == GT_TRIAL_LOADED)
		return true;
	if (step->end == GT_TRIAL_REFUSED)
		return gt_fail(error, GT_ERROR_IO, "it failed while %s: %s", activity,
			       step->message);
	if (step->end != GT_TRIAL_CRASHED) {
		g_autofree char *limit = gt_text_duration(limit_ns);
		return gt_fail(error, GT_ERROR_IO, "it hung while %s, and was ended after %s",
			       activity, limit);
	}
	g_autofree char *output = gt_child_last_lines(step->output, 2);
	return gt_fail(error, GT_ERROR_IO, "it crashed while %s (%s)%s%s", activity, step->message,
		       *output ? "; its last words: " : "", output);
}

static struct gt_registry *dump(const struct gt_installation *installation,
				struct gt_trial_options options, GError **error)
{
	options.separately = false;
	options.describe = true;
	g_autoptr(GPtrArray) steps = gt_trial_run(installation, &options, error);
	for (unsigned i = 0; steps && i < steps->len; i++) {
		g_autofree char *activity =
			i == 0		      ? g_strdup("starting")
			: i + 1 == steps->len ? g_strdup("opening a session")
					      : g_strdup_printf("loading %s (opcheck can tell why)",
								options.plugins[i - 1]);
		if (!has_succeeded(steps->pdata[i], activity, options.limit_ns, error))
			return NULL;
	}
	return steps ? whole_registry(steps->pdata[steps->len - 1], options.plugins, error) : NULL;
}

struct gt_registry *gt_registry_dump(const struct gt_installation *installation,
				     const struct gt_trial_options *options, GError **error)
{
	struct gt_registry *registry = dump(installation, *options, error);
	if (!registry)
		g_prefix_error(error, "cannot read the registry of %s: ", installation->given);
	return registry;
}
