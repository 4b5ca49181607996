#include "inspector/kernels/tensorflow/roots.h"

#include "common/base/text.h"

/* Signatures of this kind name the ops that a loader runs. */
#define LOADER_SIGNATURE "__saved_model_*"

static void add_name(GPtrArray *names, char *name)
{
	if (name && *name)
		g_ptr_array_add(names, name);
}

static void add_tensor(GPtrArray *names, const Tf__TensorInfo *tensor)
{
	if (!tensor)
		return;
	add_name(names, tensor->name);
	if (tensor->coo_sparse) {
		add_name(names, tensor->coo_sparse->values_tensor_name);
		add_name(names, tensor->coo_sparse->indices_tensor_name);
		add_name(names, tensor->coo_sparse->dense_shape_tensor_name);
	}
	const Tf__TensorInfo__Composite *composite = tensor->composite_tensor;
	for (size_t i = 0; composite && i < composite->n_components; i++)
		add_tensor(names, composite->components[i]);
}

/* One signature may compute what another feeds, so feeds count only for a single signature. */
static void add_signature(struct gt_plan_roots *roots, const Tf__SignatureDef *signature,
			  bool is_alone)
{
	for (size_t i = 0; signature && i < signature->n_outputs; i++)
		add_tensor(roots->fetches, signature->outputs[i]->value);
	for (size_t i = 0; signature && i < signature->n_inputs; i++)
		add_tensor(is_alone ? roots->feeds : roots->inputs, signature->inputs[i]->value);
}

static bool is_asked_for(const struct gt_model_options *options, const char *name)
{
	return options->signatures ? g_strv_contains((const char **)options->signatures, name)
				   : !options->fetches;
}

static bool has_signatures(GPtrArray *names, char *const *wanted, GError **error)
{
	for (; wanted && *wanted; wanted++)
		if (!g_ptr_array_find_with_equal_func(names, *wanted, g_str_equal, NULL)) {
			g_autofree char *list = gt_text_list(names, 20);
			return gt_fail(error, GT_ERROR_FORMAT,
				       "there is no signature \"%s\"; it has %s", *wanted,
				       *list ? list : "none");
		}
	return true;
}

static void add_loading(struct gt_plan_roots *roots, const Tf__MetaGraphDef *meta)
{
	if (meta->saver_def)
		add_name(roots->fetches, meta->saver_def->restore_op_name);
	for (size_t i = 0; i < meta->n_signature_def; i++)
		if (GT_MATCHES(meta->signature_def[i]->key, LOADER_SIGNATURE))
			add_signature(roots, meta->signature_def[i]->value, false);
}

bool gt_plan_roots_find(const struct gt_tfmodel *model, const struct gt_model_options *options,
			struct gt_plan_roots *ret, GError **error)
{
	const Tf__MetaGraphDef *meta = model->meta;
	*ret = (struct gt_plan_roots){ g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(),
				       .is_narrowed = options->fetches || options->signatures };
	for (char **name = options->fetches; name && *name; name++)
		g_ptr_array_add(ret->fetches, *name);
	for (char **name = options->feeds; name && *name; name++)
		g_ptr_array_add(ret->feeds, *name);

	g_autoptr(GPtrArray) names = g_ptr_array_new();
	for (size_t i = 0; meta && i < meta->n_signature_def; i++)
		if (!GT_MATCHES(meta->signature_def[i]->key, LOADER_SIGNATURE))
			g_ptr_array_add(names, meta->signature_def[i]->key);
	bool is_alone =
		(options->signatures ? g_strv_length(options->signatures) : names->len) == 1;
	for (size_t i = 0; meta && i < meta->n_signature_def; i++) {
		const Tf__Signature *signature = meta->signature_def[i];
		if (!GT_MATCHES(signature->key, LOADER_SIGNATURE) &&
		    is_asked_for(options, signature->key))
			add_signature(ret, signature->value, is_alone && !options->fetches);
	}
	bool is_saved_model = model->message->descriptor == &tf__saved_model__descriptor;
	ret->calls_any_function = is_saved_model && !ret->fetches->len;
	if (meta && is_saved_model && ret->fetches->len)
		add_loading(ret, meta);
	return has_signatures(names, options->signatures, error);
}

void gt_plan_roots_clear(struct gt_plan_roots *roots)
{
	g_ptr_array_unref(roots->fetches);
	g_ptr_array_unref(roots->feeds);
	g_ptr_array_unref(roots->inputs);
}
