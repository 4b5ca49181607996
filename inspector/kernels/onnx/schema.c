/* Checking a node against its op's schema, as ONNX Runtime does before it looks for a kernel. */
#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/onnx/checker.h"

/* What the runtime really loaded is valid, whatever the schemas that it lists say. */
#define REFUSE(checker, node, ...)                                                                 \
	((checker)->report->has_loaded                                                             \
		 ? NULL                                                                            \
		 : gt_kernel_report_add_error((checker)->report, (node)->choice, __VA_ARGS__))

#define EXPORT_AGAIN "Export the model again, or use a newer ONNX Runtime."

static const struct {
	const char *domain, *advice;
} owners[] = {
	{ "ai.onnx.contrib",
	  "This op comes with onnxruntime-extensions. Pass its get_library_path() to "
	  "SessionOptions.register_custom_ops_library, and to --plugin." },
	{ "org.pytorch.*",
	  "PyTorch's exporter left this op untranslated. Export without the ATen fallback, "
	  "with a newer opset, or with a translation for it." },
	{ "*.training", "This op is for training, which needs the package onnxruntime-training." },
	{ "", "Use a newer ONNX Runtime. If the exporter left an op of its own framework here, "
	      "replace that op in the model." },
	{ "ai.onnx*", "Use a newer ONNX Runtime." },
	{ "com.microsoft*",
	  "Use an ONNX Runtime as new as the one that optimised or quantised the model." },
	{ "*", "Pass the library of this custom op to SessionOptions.register_custom_ops_library, "
	       "and to --plugin." },
};

static json_int_t since_of(const json_t *schema)
{
	return json_integer_value(json_object_get(schema, "since"));
}

static void report_unregistered(struct gt_onnx_checker *checker, struct gt_onnx_node *node)
{
	node->choice->remark = "not registered";
	if (!node->op &&
	    (checker->report->has_loaded || gt_registry_has_plugins(checker->registry))) {
		node->choice->remark = "left to a plugin";
		if (!checker->report->has_loaded)
			gt_kernel_report_add_gap(
				checker->report, "whether the plugins have the custom ops",
				"ONNX Runtime does not list their ops", GT_ONNX_TRY_IT);
		return;
	}
	struct gt_finding *finding =
		node->op ? REFUSE(checker, node, "op-not-registered",
				  "the op %s is not in opset %" PRId64, node->choice->op,
				  node->opset)
			 : REFUSE(checker, node, "op-not-registered", "the op %s is not registered",
				  node->choice->op);
	if (finding && node->op)
		finding->advice = g_strdup_printf(
			"It came with opset %d. Export the model with that opset or a later one.",
			(int)since_of(json_array_get(node->op->schemas, 0)));
	for (size_t i = 0; finding && !finding->advice; i++)
		if (GT_MATCHES(gt_onnx_domain(node->def->domain), owners[i].domain))
			finding->advice = g_strdup(owners[i].advice);
}

bool gt_onnx_find_schema(struct gt_onnx_checker *checker, struct gt_onnx_node *node)
{
	node->op = gt_registry_op(checker->registry, node->choice->op);
	node->choice->kernels = node->op ? node->op->kernels : NULL;
	const json_t *schemas = node->op ? node->op->schemas : NULL;
	for (size_t i = 0; i < json_array_size(schemas); i++)
		if (since_of(json_array_get(schemas, i)) <= node->opset)
			node->schema = json_array_get(schemas, i);
	if (!node->schema) {
		report_unregistered(checker, node);
		return false;
	}
	// An opset that is too new has its own finding. The node is judged by the newest one here.
	const json_t *limit =
		json_object_get(json_object_get(checker->registry->document, "opsets"),
				gt_onnx_domain(node->def->domain));
	node->opset = limit ? MIN(node->opset, json_integer_value(limit)) : since_of(node->schema);
	if (!json_is_true(json_object_get(node->schema, "deprecated")))
		return true;
	node->choice->remark = "removed";
	struct gt_finding *finding =
		REFUSE(checker, node, "op-removed", "%s is deprecated in opset %" PRId64,
		       node->choice->op, node->opset);
	if (finding)
		finding->advice = g_strdup("Export the model again, or convert it to another opset "
					   "with onnx.version_converter.");
	return false;
}

static void check_attributes(struct gt_onnx_checker *checker, const struct gt_onnx_node *node)
{
	json_t *declared = json_object_get(node->schema, "attrs"), *is_required;
	struct gt_finding *finding;
	const char *name;
	// ONNX Runtime's own schemas may accept attributes that they do not declare.
	bool is_strict = GT_MATCHES(node->def->domain, "", "ai.onnx*") &&
			 !GT_MATCHES(node->def->op_type, "*LayerNormalization");
	gt_each(char, given, node->attribute_names)
		if (is_strict && !json_object_get(declared, given) &&
		    !g_str_has_prefix(given, "__") &&
		    (finding = REFUSE(checker, node, "attr-unknown",
				      "%s has no attribute %s in opset %" PRId64, node->choice->op,
				      given, node->opset)))
			finding->advice = g_strdup(
				EXPORT_AGAIN
				" Changing only the opset's number does not convert a model.");
	json_object_foreach(declared, name, is_required)
		if (json_is_true(is_required) && !gt_onnx_node_attribute(node, name) &&
		    (finding = REFUSE(checker, node, "attr-missing", "%s needs the attribute %s",
				      node->choice->op, name)))
			finding->advice = g_strdup(EXPORT_AGAIN);
}

static void check_input_count(struct gt_onnx_checker *checker, const struct gt_onnx_node *node)
{
	json_int_t least = 0, most = INT32_MAX, count = (json_int_t)node->def->n_input;
	json_unpack(json_object_get(node->schema, "input_count"), "[II]", &least, &most);
	if (count >= least && count <= most)
		return;
	struct gt_finding *finding =
		REFUSE(checker, node, "node-invalid",
		       "%s takes at %s %d inputs in opset %" PRId64 ", and has %d",
		       node->choice->op, count < least ? "least" : "most",
		       (int)(count < least ? least : most), node->opset, (int)count);
	if (finding)
		finding->advice = g_strdup(
			EXPORT_AGAIN " Changing only the opset's number does not convert a model.");
}

/* One of a schema's inputs or outputs. Its variable may also be a plain type. */
struct formal {
	const char *name, *variable;
	const char *allowed;
	int is_homogeneous;
};

/* The last formal of a list stands for all that follow. */
static bool find_formal(const struct gt_onnx_node *node, const char *side, size_t index,
			struct formal *ret)
{
	const json_t *list = json_object_get(node->schema, side);
	if (json_unpack(json_array_get(list, MIN(index, json_array_size(list) - 1)), "[ssb]",
			&ret->name, &ret->variable, &ret->is_homogeneous) != 0)
		return false;
	const char *allowed = json_string_value(
		json_object_get(json_object_get(node->schema, "types"), ret->variable));
	ret->allowed = allowed ? allowed : ret->variable;
	return true;
}

/* The first value that has a name decides, as in the runtime's own matching. */
static void bind_type(struct gt_onnx_node *node, const char *name, const char *type)
{
	gt_each(struct gt_attribute, binding, node->bindings)
		if (g_str_equal(binding->name, name)) {
			if (type && g_str_equal(binding->value, GT_ANY_VALUE))
				binding->value = (char *)type;
			return;
		}
	struct gt_attribute binding = { (char *)name, (char *)(type ? type : GT_ANY_VALUE) };
	g_ptr_array_add(node->bindings, g_memdup2(&binding, sizeof binding));
}

static const char *bound_type(const struct gt_onnx_node *node, const struct formal *formal)
{
	const char *type = formal->is_homogeneous
				   ? gt_attribute_value(node->bindings, formal->variable)
				   : NULL;
	return type && !g_str_equal(type, GT_ANY_VALUE) ? type : NULL;
}

static void check_value(struct gt_onnx_checker *checker, struct gt_onnx_node *node,
			const struct formal *formal, const struct gt_onnx_value *value)
{
	const char *bound = bound_type(node, formal);
	struct gt_finding *finding;
	if (!gt_attribute_is_allowed(formal->allowed, value->type)) {
		finding = REFUSE(checker, node, "type-not-allowed",
				 "%s does not allow %s for %s in opset %" PRId64, node->choice->op,
				 value->type, formal->name, node->opset);
		if (finding) {
			gt_finding_add_evidence(finding, "It allows %s.", formal->allowed);
			finding->advice = g_strdup("Cast the value to an allowed type, or export "
						   "with an opset that allows this one.");
		}
	} else if (bound && value->type && !g_str_equal(bound, value->type)) {
		finding = REFUSE(checker, node, "type-not-allowed",
				 "%s has both %s and %s for its type %s", node->choice->op, bound,
				 value->type, formal->variable);
		if (finding) {
			gt_finding_add_evidence(finding, "The value %s is %s.", value->name,
						value->type);
			finding->advice = g_strdup("Insert a Cast. A conversion to float16 that "
						   "misses some nodes often leaves this.");
		}
	}
	bind_type(node, formal->variable, value->type);
	bind_type(node, formal->name, value->type);
}

void gt_onnx_set_type(struct gt_onnx_checker *checker, const struct gt_onnx_node *node,
		      struct gt_onnx_value *value, const char *type)
{
	// An optional may stand for its contents.
	bool differs = type && value->type && !g_str_equal(type, value->type) &&
		       !strstr(type, "optional") && !strstr(value->type, "optional");
	struct gt_finding *finding = differs ? REFUSE(checker, node, "type-not-allowed",
						      "%s gives %s, where the model declares %s",
						      node->choice->op, type, value->type)
					     : NULL;
	if (finding) {
		gt_finding_add_evidence(finding, "One such value is %s.", value->name);
		finding->advice = g_strdup("Correct the declared type, or insert a Cast. A "
					   "conversion to float16 often leaves this.");
	}
	if (type && (differs || !value->type))
		value->type = type;
}

static void type_output(struct gt_onnx_checker *checker, struct gt_onnx_node *node,
			const struct formal *formal, struct gt_onnx_value *value)
{
	const char *type = bound_type(node, formal);
	if (!type && !strchr(formal->allowed, '|'))
		type = formal->allowed;
	// Where types are still unknown, an input that shares the variable says more than a
	// default.
	if (!type && !gt_attribute_value(node->bindings, formal->variable))
		type = gt_onnx_infer_output(checker, node);
	gt_onnx_set_type(checker, node, value, type);
	bind_type(node, formal->variable, value->type);
	bind_type(node, formal->name, value->type);
}

bool gt_onnx_apply_schema(struct gt_onnx_checker *checker, struct gt_onnx_node *node)
{
	struct formal formal;
	check_attributes(checker, node);
	check_input_count(checker, node);
	for (size_t i = 0; i < node->def->n_input; i++)
		if (node->inputs[i] && find_formal(node, "inputs", i, &formal))
			check_value(checker, node, &formal, node->inputs[i]);
	for (size_t i = 0; i < node->def->n_output; i++)
		if (node->outputs[i] && find_formal(node, "outputs", i, &formal))
			type_output(checker, node, &formal, node->outputs[i]);
	if (node->choice->is_problem)
		node->choice->remark = "not valid";
	return !node->choice->is_problem;
}
