#include "inspector/kernels/tensorflow/plan.h"

#include "common/base/text.h"
#include "inspector/kernels/limits.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/tensorflow/body.h"
#include "inspector/kernels/tensorflow/read/attribute.h"

#define MUST_COMPILE "_XlaMustCompile"

enum {
	SMALLEST_OPTIMISED_GRAPH = 4
};

bool gt_plan_is_optimised(const struct gt_plan *plan)
{
	return plan->model->graph->n_node >= SMALLEST_OPTIMISED_GRAPH;
}

const char *gt_plan_node_device(const struct gt_plan_node *node)
{
	return *node->def->device ? node->def->device : node->body->device;
}

bool gt_plan_node_is_fetched(const struct gt_plan_node *node)
{
	for (unsigned i = 0; !node->body->function && i < node->uses->len; i++)
		if (!g_array_index(node->uses, struct gt_plan_use, i).consumer)
			return true;
	return false;
}

/* A session places all of the main graph before it prunes any, but a function only when it runs. */
bool gt_plan_node_is_in_scope(const struct gt_plan *plan, const struct gt_plan_node *node)
{
	return node->is_needed || (!node->body->function && !plan->is_narrowed);
}

static char *function_attribute(const Tf__FunctionDef *function, const char *name)
{
	const Tf__AttrValue *value =
		gt_tfproto_attribute_find(function->attr, function->n_attr, name);
	return value ? gt_tfproto_attribute_text(value) : NULL;
}

/* Keras saves an LSTM twice, and the optimiser keeps the one that suits the devices. */
static bool is_for_another_device(const struct gt_plan *plan, const Tf__FunctionDef *function)
{
	g_autofree char *device = function_attribute(function, "api_preferred_device");
	return device && !gt_registry_has_device(plan->registry, device, GT_ABSENT);
}

/*
 * Bind only the parameters that the function declares, since only those distinguish its instances.
 */
static GPtrArray *bind_parameters(const Tf__FunctionDef *function, const GPtrArray *given)
{
	GPtrArray *bindings = gt_plan_attributes_new(NULL, NULL, 0);
	for (size_t i = 0; i < MIN(function->signature->n_attr, GT_MAX_ATTRIBUTES); i++) {
		const Tf__AttrDef *parameter = function->signature->attr[i];
		const struct gt_plan_attribute *found = NULL;
		gt_each(struct gt_plan_attribute, value, given)
			found = g_str_equal(value->text.name, parameter->name) ? value : found;
		const Tf__AttrValue *source = found ? found->source : parameter->default_value;
		if (found || source)
			gt_plan_attributes_add(bindings, parameter->name,
					       found ? g_strdup(found->text.value)
						     : gt_tfproto_attribute_text(source),
					       source);
	}
	return bindings;
}

/*
 * Bodies are counted before they are filled, because a small file can instantiate a large function
 * many times.
 */
static bool is_within_limits(const struct gt_plan *plan, GError **error)
{
	if (plan->bodies->len > GT_MAX_BODIES)
		return gt_fail(error, GT_ERROR_FORMAT, "it calls more than %d functions",
			       GT_MAX_BODIES);
	if (plan->node_count > GT_MAX_GRAPH_NODES)
		return gt_fail(error, GT_ERROR_FORMAT, "there are more than %d nodes",
			       GT_MAX_GRAPH_NODES);
	return plan->function_bytes <= GT_MAX_KEPT_BYTES ||
	       gt_fail(error, GT_ERROR_FORMAT,
		       "with each use of a function, it is larger than %d MiB",
		       GT_MAX_KEPT_BYTES >> 20);
}

/*
 * Add a body for this use of @p function. Returns NULL if it exists already, is for another device
 * or exceeds the limits. @p caller may be NULL.
 */
static struct gt_plan_body *instantiate(struct gt_plan *plan, const Tf__FunctionDef *function,
					const GPtrArray *given, const struct gt_plan_node *caller)
{
	if (!is_within_limits(plan, NULL) || is_for_another_device(plan, function))
		return NULL;
	struct gt_plan_body *body = gt_plan_body_new(function, bind_parameters(function, given));
	g_autofree char *must_compile = function_attribute(function, MUST_COMPILE);
	body->is_compiled = GT_MATCHES(must_compile, "true");
	if (caller) {
		body->device = gt_plan_node_device(caller);
		body->is_compiled |=
			caller->body->is_compiled || GT_MATCHES(caller->def->op, "Xla*") ||
			GT_MATCHES(gt_attribute_value(caller->attributes, MUST_COMPILE), "true");
	}
	GString *key = g_string_new(NULL);
	g_string_printf(key, "%s %s %d", body->name, body->device, body->is_compiled);
	gt_each(struct gt_attribute, binding, body->bindings)
		g_string_append_printf(key, " %s=%s", binding->name, binding->value);
	if (!g_hash_table_add(plan->body_keys, g_string_free(key, FALSE))) {
		gt_plan_body_free(body);
		return NULL;
	}
	g_hash_table_add(plan->reached, (void *)function);
	g_ptr_array_add(plan->bodies, body);
	plan->node_count += function->n_node_def + function->signature->n_input_arg;
	plan->function_bytes += protobuf_c_message_get_packed_size(&function->base);
	return body;
}

static void set_callee(struct gt_plan_node *node, struct gt_plan_body *body)
{
	node->callee = body;
	if (body)
		body->caller = node;
}

static void follow(struct gt_plan *plan, struct gt_plan_node *node, const Tf__NameAttrList *call)
{
	const Tf__FunctionDef *function = g_hash_table_lookup(plan->functions, call->name);
	if (!function) {
		// SymbolicGradient, for one, may name an op.
		if (*call->name && !gt_registry_op(plan->registry, call->name))
			node->missing_function = call->name;
		return;
	}
	g_autoptr(GPtrArray) given = gt_plan_attributes_new(node->body, call->attr,
							    MIN(call->n_attr, GT_MAX_ATTRIBUTES));
	struct gt_plan_body *body = instantiate(plan, function, given, node);
	if (GT_MATCHES(node->def->op, "PartitionedCall", "StatefulPartitionedCall"))
		set_callee(node, body);
}

static void follow_calls(struct gt_plan *plan, struct gt_plan_node *node)
{
	if (node->names_function)
		set_callee(node,
			   instantiate(plan, g_hash_table_lookup(plan->functions, node->def->op),
				       node->attributes, node));
	gt_each(struct gt_plan_attribute, value, node->attributes) {
		const Tf__AttrValue *source = *value->text.name == '_' ? NULL : value->source;
		if (source && source->func)
			follow(plan, node, source->func);
		for (size_t i = 0; source && source->list && i < source->list->n_func; i++)
			follow(plan, node, source->list->func[i]);
	}
}

static void add_library(struct gt_plan *plan, bool calls_any_function)
{
	const Tf__GraphDef__Library *library = plan->model->graph->library;
	g_autoptr(GPtrArray) nothing = g_ptr_array_new();
	for (size_t i = 0; library && i < library->n_function; i++) {
		Tf__FunctionDef *function = library->function[i];
		if (!function->signature)
			continue;
		g_hash_table_insert(plan->functions, function->signature->name, function);
		if (calls_any_function)
			instantiate(plan, function, nothing, NULL);
	}
}

static bool fill(struct gt_plan *plan, const struct gt_plan_roots *roots, GError **error)
{
	gt_each(struct gt_plan_body, body, plan->bodies) {
		if (!is_within_limits(plan, error) || !gt_plan_body_fill(body, plan, roots, error))
			return false;
		gt_each(struct gt_plan_node, node, body->nodes)
			if (node->is_needed && !node->is_fed)
				follow_calls(plan, node);
	}
	return true;
}

struct gt_plan *gt_plan_new(const struct gt_tfmodel *model, const struct gt_registry *registry,
			    const struct gt_model_options *options, GError **error)
{
	g_auto(gt_plan_roots) roots;
	if (!gt_plan_roots_find(model, options, &roots, error))
		return NULL;
	g_autoptr(gt_plan) plan = g_new(struct gt_plan, 1);
	*plan = (struct gt_plan){
		.model = model,
		.registry = registry,
		.is_narrowed = roots.is_narrowed,
		.node_count = model->graph->n_node,
		.bodies = g_ptr_array_new_with_free_func(gt_plan_body_free),
		.functions = g_hash_table_new(g_str_hash, g_str_equal),
		.reached = g_hash_table_new(NULL, NULL),
		.body_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	g_ptr_array_add(plan->bodies, gt_plan_body_new(NULL, g_ptr_array_new()));
	add_library(plan, roots.calls_any_function);
	return fill(plan, &roots, error) ? g_steal_pointer(&plan) : NULL;
}

void gt_plan_free(struct gt_plan *plan)
{
	if (!plan)
		return;
	g_ptr_array_unref(plan->bodies);
	g_hash_table_unref(plan->functions);
	g_hash_table_unref(plan->reached);
	g_hash_table_unref(plan->body_keys);
	g_free(plan);
}
