/* Checking a node against its op's definition, as TensorFlow does before it looks for a kernel. */
#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "common/installed/op_packages.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/tensorflow/checker.h"
#include "inspector/kernels/tensorflow/read/attribute.h"

#define LOAD_IT                                                                                    \
	"before the model: import it in Python, or call tf.load_op_library, TF_LoadLibrary or "    \
	"tf.LoadLibrary on its .so. Give that to --plugin to check it."

static void add_versions(const struct gt_checker *checker, struct gt_finding *finding)
{
	const Tf__MetaGraphDef *meta = checker->plan->model->meta;
	const char *writer =
		meta && meta->meta_info_def ? meta->meta_info_def->tensorflow_version : NULL;
	if (writer && !g_str_equal(writer, checker->registry->version))
		gt_finding_add_evidence(finding, "TensorFlow %s wrote the model, and this is %s.",
					writer, checker->registry->version);
}

static void explain_unregistered(const struct gt_checker *checker, struct gt_finding *finding,
				 const char *op)
{
	const char *package = gt_op_package(op);
	add_versions(checker, finding);
	finding->advice =
		package ? g_strdup_printf("%s usually comes with %s. Load that " LOAD_IT, op,
					  package)
			: g_strdup("If it is one of TensorFlow's own ops, use a newer or fuller "
				   "build. If it is a custom op, load its library " LOAD_IT);
}

/*
 * Whether the value was the default for the TensorFlow that wrote the model. A MetaGraph records
 * that version's op definitions.
 */
static bool is_default_of_writer(const struct gt_checker *checker, const char *op,
				 const struct gt_attribute *attribute)
{
	const Tf__MetaGraphDef *meta = checker->plan->model->meta;
	const Tf__OpList *list =
		meta && meta->meta_info_def ? meta->meta_info_def->stripped_op_list : NULL;
	const Tf__OpDef *def = NULL;
	for (size_t i = 0; list && !def && i < list->n_op; i++)
		def = g_str_equal(list->op[i]->name, op) ? list->op[i] : NULL;
	for (size_t i = 0; def && i < def->n_attr; i++)
		if (g_str_equal(def->attr[i]->name, attribute->name) &&
		    def->attr[i]->default_value) {
			g_autofree char *default_text =
				gt_tfproto_attribute_text(def->attr[i]->default_value);
			return g_str_equal(default_text, attribute->value);
		}
	return false;
}

static bool accepts_unknown(const struct gt_checker *checker, const struct gt_plan_node *node,
			    const struct gt_attribute *attribute)
{
	bool is_ignored = checker->registry->ignores_unknown_attributes;
	bool is_stripped = !is_ignored && !node->body->function &&
			   is_default_of_writer(checker, node->def->op, attribute);
	struct gt_finding *finding = gt_checker_add_finding(
		checker, node, "attr-unknown",
		is_ignored || is_stripped ? GT_SEVERITY_WARNING : GT_SEVERITY_ERROR,
		"this runtime is too old for the attribute %s of %s", attribute->name,
		node->def->op);
	if (finding) {
		gt_finding_add_evidence(
			finding, "The model has %s=%s. %s", attribute->name, attribute->value,
			is_ignored ? "The runtime ignores it, so results are wrong unless that is "
				     "the default."
			: is_stripped ? "That is the default, which Python's loader removes; those "
					"of C, C++ and Go refuse the model."
				      : "The runtime refuses attributes that it does not know.");
		add_versions(checker, finding);
		finding->advice = g_strdup("Use a runtime as new as the TensorFlow that wrote the "
					   "model. If the value is the default, exporting with "
					   "strip_default_attrs=True leaves it out.");
	}
	return is_ignored || is_stripped;
}

/* The value of an integer, or the length of a list. */
static int64_t magnitude_of(const char *value)
{
	if (*value != '[')
		return g_ascii_strtoll(value, NULL, 10);
	int64_t length = value[1] != ']';
	for (; *value; value++)
		length += *value == '|';
	return length;
}

static bool accepts_value(const struct gt_checker *checker, const struct gt_plan_node *node,
			  const struct gt_op_attribute *declared, const char *value)
{
	bool is_allowed = !declared->allowed || gt_attribute_is_allowed(declared->allowed, value);
	if (is_allowed &&
	    (g_str_equal(value, GT_ANY_VALUE) || magnitude_of(value) >= declared->minimum))
		return true;
	struct gt_finding *finding = gt_checker_add_finding(
		checker, node, "attr-value-not-allowed", GT_SEVERITY_ERROR,
		"%s does not allow %s=%s", node->def->op, declared->name, value);
	if (!finding)
		return false;
	if (is_allowed)
		gt_finding_add_evidence(finding, "Its %s must be at least %" PRId64 ".",
					*value == '[' ? "length" : "value",
					(int64_t)declared->minimum);
	else
		gt_finding_add_evidence(finding, "This runtime allows %s.", declared->allowed);
	add_versions(checker, finding);
	finding->advice =
		g_strdup("Use a runtime as new as the TensorFlow that wrote the model, or "
			 "export the model with a value that is allowed.");
	return false;
}

static bool accepts_attributes(const struct gt_checker *checker, const struct gt_plan_node *node)
{
	bool is_valid = true;
	gt_each(struct gt_attribute, attribute, node->attributes)
		if (*attribute->name != '_' && !gt_op_attribute(node->op, attribute->name))
			is_valid &= accepts_unknown(checker, node, attribute);
	gt_each(struct gt_op_attribute, declared, node->op->attributes) {
		const char *value = gt_attribute_value(node->attributes, declared->name);
		is_valid &= value && accepts_value(checker, node, declared, value);
		struct gt_finding *finding =
			value ? NULL
			      : gt_checker_add_finding(
					checker, node, "attr-missing", GT_SEVERITY_ERROR,
					"%s needs the attribute %s, which has no default here",
					node->def->op, declared->name);
		if (finding) {
			add_versions(checker, finding);
			finding->advice =
				g_strdup("Export the model again, without stripping default "
					 "attributes, or use a newer runtime.");
		}
	}
	return is_valid;
}

static bool is_available(const struct gt_checker *checker, const struct gt_plan_node *node)
{
	const Tf__GraphDef__Versions *versions = checker->plan->model->graph->versions;
	if (!node->op->removed_in || !versions || versions->producer < node->op->removed_in)
		return true;
	struct gt_finding *finding = gt_checker_add_finding(
		checker, node, "op-removed", GT_SEVERITY_ERROR,
		"%s was removed in graph version %d, and the model has version %d", node->def->op,
		node->op->removed_in, versions->producer);
	if (finding)
		finding->advice =
			g_strdup(node->op->replacement ? node->op->replacement : "Replace the op.");
	return false;
}

bool gt_checker_validate_node(const struct gt_checker *checker, const struct gt_plan_node *node)
{
	struct gt_finding *finding;
	if (node->missing_function &&
	    (finding = gt_checker_add_finding(checker, node, "function-missing", GT_SEVERITY_ERROR,
					      "the function %s is not in the model",
					      node->missing_function)))
		finding->advice = g_strdup("Export the model again. A tool that copies or freezes "
					   "a graph has to keep its library of functions.");
	if (node->op)
		return is_available(checker, node) && accepts_attributes(checker, node);
	if (!node->names_function &&
	    (finding = gt_checker_add_finding(checker, node, "op-not-registered", GT_SEVERITY_ERROR,
					      "the op %s is not registered", node->def->op)))
		explain_unregistered(checker, finding, node->def->op);
	return node->names_function;
}

void gt_checker_validate_library(const struct gt_checker *checker)
{
	const struct gt_plan *plan = checker->plan;
	const Tf__GraphDef__Library *library = plan->model->graph->library;
	for (size_t i = 0; library && i < library->n_function; i++) {
		const Tf__FunctionDef *function = library->function[i];
		if (g_hash_table_contains(plan->reached, function))
			continue;
		for (size_t j = 0; j < function->n_node_def; j++) {
			const Tf__NodeDef *def = function->node_def[j];
			if (gt_registry_op(checker->registry, def->op) ||
			    g_hash_table_contains(plan->functions, def->op))
				continue;
			g_autofree char *summary = g_strdup_printf(
				"the op %s is not registered, in a function that no output needs",
				def->op);
			struct gt_finding *finding =
				gt_kernel_report_finding(checker->report, "op-not-registered",
							 GT_SEVERITY_WARNING, def->op, summary);
			g_ptr_array_add(finding->nodes, g_strdup(def->name));
			if (finding->advice)
				continue;
			gt_finding_add_evidence(finding,
						"A session does not mind, but "
						"tf.saved_model.load reads every function.");
			explain_unregistered(checker, finding, def->op);
		}
	}
}
