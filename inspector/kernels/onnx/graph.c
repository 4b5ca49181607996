/* Visiting the nodes of the main graph, its subgraphs and its functions, producers first. */
#include "inspector/kernels/limits.h"
#include "inspector/kernels/onnx/checker.h"

enum state {
	UNSEEN,
	WAITING,
	DONE
};

/* A graph, or one call of a function. */
struct scope {
	struct gt_onnx_checker *checker;
	struct scope *outer;		/**< For a subgraph: the scope whose values it may use. */
	const char *name;		/**< NULL for the main graph. */
	const Onnx__Function *function; /**< The one that it is in, or NULL. */
	const struct gt_onnx_node *caller; /**< Of that function. */
	Onnx__Node *const *nodes;
	size_t count;
	uint8_t *states;
	GHashTable *values;
	GError **error;
};

static void scope_clear(struct scope *scope)
{
	g_free(scope->states);
	g_clear_pointer(&scope->values, g_hash_table_unref);
}

static bool visit(struct scope *scope, size_t first);

static struct gt_onnx_value *own_value(struct scope *scope, const char *name)
{
	if (!scope->values)
		scope->values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	struct gt_onnx_value *value = g_hash_table_lookup(scope->values, name);
	if (!value) {
		value = g_new0(struct gt_onnx_value, 1);
		value->name = name;
		g_hash_table_insert(scope->values, (char *)name, value);
	}
	scope->checker->work++;
	return value;
}

static void define(struct scope *scope, const char *name, const char *type)
{
	struct gt_onnx_value *value = own_value(scope, name);
	value->is_defined = true;
	value->type = type ? type : value->type;
}

/* Find a value here or further out, and see to it that its producer has been checked. */
static struct gt_onnx_value *use(struct scope *scope, const char *name)
{
	struct scope *at = scope;
	do {
		struct gt_onnx_value *value =
			at->values ? g_hash_table_lookup(at->values, name) : NULL;
		if (value && value->is_defined)
			return !value->producer || visit(at, value->producer - 1) ? value : NULL;
	} while ((at = at->outer));
	gt_fail(scope->error, GT_ERROR_FORMAT,
		"nothing produces the value \"%s\"%s%s, so the model is damaged", name,
		scope->name ? " in " : "", scope->name ? scope->name : "");
	return NULL;
}

static bool visit_all(struct scope *scope)
{
	scope->states = g_new0(uint8_t, scope->count + 1);
	for (size_t i = 0; i < scope->count; i++)
		for (size_t j = 0; j < scope->nodes[i]->n_output; j++) {
			struct gt_onnx_value *value = own_value(scope, scope->nodes[i]->output[j]);
			if (value->producer && *value->name)
				return gt_fail(scope->error, GT_ERROR_FORMAT,
					       "two nodes produce the value \"%s\"", value->name);
			value->is_defined = true;
			value->producer = i + 1;
		}
	for (size_t i = 0; i < scope->count; i++)
		if (!visit(scope, i))
			return false;
	return true;
}

static void declare(struct scope *scope, Onnx__ValueInfo *const *infos, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *type = gt_onnx_type_text(scope->checker, infos[i]->type);
		if (type)
			own_value(scope, infos[i]->name)->type = type;
	}
}

/* The type that a node passes to input @p index of its body. */
static const char *passed_type(struct gt_onnx_checker *checker, const struct gt_onnx_node *node,
			       size_t index)
{
	const char *op = node->def->op_type;
	if (g_str_equal(op, "Loop") && index < 2)
		return index ? "bool" : "int64";
	index += g_str_equal(op, "Scan") && node->opset < 9;
	const char *type = index < node->def->n_input && node->inputs[index]
				   ? node->inputs[index]->type
				   : NULL;
	return g_str_equal(op, "SequenceMap") ? gt_onnx_type_unwrap(checker, type) : type;
}

static void take_result(struct gt_onnx_checker *checker, const struct gt_onnx_node *node,
			size_t index, const char *type)
{
	const char *op = node->def->op_type;
	index -= g_str_equal(op, "Loop"); // The first result of its body is the condition.
	if (index < node->def->n_output && node->outputs[index])
		gt_onnx_set_type(checker, node, node->outputs[index],
				 g_str_equal(op, "SequenceMap")
					 ? gt_onnx_type_wrap(checker, "seq", type)
					 : type);
}

/* @p owner is the standard op that holds a subgraph, or else NULL. */
static bool check_graph(struct scope *scope, const Onnx__Graph *graph,
			const struct gt_onnx_node *owner)
{
	struct gt_onnx_checker *checker = scope->checker;
	scope->nodes = graph->node;
	scope->count = graph->n_node;

	declare(scope, graph->value_info, graph->n_value_info);
	declare(scope, graph->output, graph->n_output);
	for (size_t i = 0; i < graph->n_input; i++) {
		const char *name = graph->input[i]->name;
		define(scope, name, gt_onnx_type_text(checker, graph->input[i]->type));
		if (owner)
			gt_onnx_set_type(checker, owner, own_value(scope, name),
					 passed_type(checker, owner, i));
	}
	for (size_t i = 0; i < graph->n_initializer; i++)
		define(scope, graph->initializer[i]->name,
		       gt_onnx_tensor_type(checker, graph->initializer[i]));
	for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
		const Onnx__Tensor *tensor = graph->sparse_initializer[i]->values;
		define(scope, tensor ? tensor->name : "", gt_onnx_tensor_type(checker, tensor));
	}
	if (!visit_all(scope))
		return false;
	for (size_t i = 0; i < graph->n_output; i++) {
		struct gt_onnx_value *value = use(scope, graph->output[i]->name);
		if (!value)
			return false;
		gt_onnx_add_cast(checker, value, false, scope->name);
		if (owner)
			take_result(checker, owner, i, value->type);
	}
	return true;
}

static bool check_subgraphs(struct scope *outer, const struct gt_onnx_node *node)
{
	for (unsigned i = 0; i < node->attributes->len; i++) {
		const Onnx__Attribute *attribute = node->attributes->pdata[i];
		if (!attribute->g)
			continue;
		g_autofree char *name =
			g_strdup_printf("%s of %s", attribute->name, node->choice->name);
		__attribute__((cleanup(scope_clear))) struct scope scope = {
			outer->checker,	 outer,		name,
			outer->function, outer->caller, .error = outer->error
		};
		if (!check_graph(&scope, attribute->g,
				 *gt_onnx_domain(node->def->domain) ? NULL : node))
			return false;
	}
	return true;
}

static bool check_call(const struct scope *outer, const struct gt_onnx_node *node,
		       const Onnx__Function *function)
{
	__attribute__((cleanup(scope_clear))) struct scope scope = {
		outer->checker, NULL,		node->choice->op, function,
		node,		function->node, function->n_node, .error = outer->error
	};
	node->choice->remark = "calls a function";
	for (size_t i = 0; i < function->n_input; i++) {
		const struct gt_onnx_value *given = i < node->def->n_input ? node->inputs[i] : NULL;
		define(&scope, function->input[i], given ? given->type : NULL);
		own_value(&scope, function->input[i])->is_omitted = !given || given->is_omitted;
	}
	if (!visit_all(&scope))
		return false;
	for (size_t i = 0; i < MIN(function->n_output, node->def->n_output); i++) {
		const struct gt_onnx_value *result =
			node->outputs[i] ? use(&scope, function->output[i]) : NULL;
		if (node->outputs[i] && !result)
			return false;
		if (result)
			gt_onnx_set_type(scope.checker, node, node->outputs[i], result->type);
	}
	return true;
}

/* In a function, an attribute may stand for one of the caller's. NULL if that is not given. */
static const Onnx__Attribute *resolve(const struct scope *scope, const Onnx__Attribute *attribute)
{
	if (!*attribute->ref_attr_name || !scope->function)
		return attribute;
	const Onnx__Attribute *given =
		gt_onnx_node_attribute(scope->caller, attribute->ref_attr_name);
	scope->checker->work += scope->caller->attributes->len + scope->function->n_attribute_proto;
	for (size_t i = 0; !given && i < scope->function->n_attribute_proto; i++)
		if (g_str_equal(scope->function->attribute_proto[i]->name,
				attribute->ref_attr_name))
			given = scope->function->attribute_proto[i];
	return given;
}

/* Functions are inlined, so the model's opset wins over a function's own. */
static int64_t opset_of(const struct scope *scope, const char *domain)
{
	int64_t version = GPOINTER_TO_INT(g_hash_table_lookup(scope->checker->opsets, domain));
	for (size_t i = 0; !version && scope->function && i < scope->function->n_opset_import;
	     i++, scope->checker->work++)
		if (g_str_equal(gt_onnx_domain(scope->function->opset_import[i]->domain), domain))
			version = scope->function->opset_import[i]->version;
	// The runtime imports its newest version of every domain that the model leaves out.
	return version ? version : INT32_MAX;
}

static void node_clear(struct gt_onnx_node *node)
{
	g_ptr_array_unref(node->attributes);
	g_ptr_array_unref(node->attribute_names);
	g_ptr_array_unref(node->bindings);
	g_free(node->inputs);
	g_free(node->outputs);
}

static bool link_node(struct scope *scope, struct gt_onnx_node *node)
{
	const Onnx__Node *def = node->def;
	for (size_t i = 0; i < def->n_input; i++) {
		if (*def->input[i] && !(node->inputs[i] = use(scope, def->input[i])))
			return false;
		if (node->inputs[i] && node->inputs[i]->is_omitted)
			node->inputs[i] = NULL;
	}
	for (size_t i = 0; i < def->n_output; i++)
		node->outputs[i] = *def->output[i] ? own_value(scope, def->output[i]) : NULL;
	for (size_t i = 0; i < def->n_attribute; i++) {
		const Onnx__Attribute *attribute = resolve(scope, def->attribute[i]);
		if (attribute) {
			g_ptr_array_add(node->attributes, (void *)attribute);
			g_ptr_array_add(node->attribute_names, def->attribute[i]->name);
		}
	}
	return true;
}

static bool check_node(struct scope *scope, const Onnx__Node *def)
{
	struct gt_onnx_checker *checker = scope->checker;
	__attribute__((cleanup(node_clear))) struct gt_onnx_node node = {
		.def = def,
		.attributes = g_ptr_array_new(),
		.attribute_names = g_ptr_array_new(),
		.inputs = g_new0(struct gt_onnx_value *, def->n_input + 1),
		.outputs = g_new0(struct gt_onnx_value *, def->n_output + 1),
		.opset = opset_of(scope, gt_onnx_domain(def->domain)),
		.bindings = g_ptr_array_new_with_free_func(g_free),
	};
	if (!link_node(scope, &node))
		return false;
	g_autofree char *op = gt_onnx_op_name(def->domain, def->op_type);
	g_autofree char *key = g_strconcat(op, " ", def->overload, NULL);
	const char *name = *def->name || !def->n_output ? def->name : def->output[0];
	node.choice = gt_kernel_report_add_node(checker->report, name, op, scope->name);
	if (g_str_equal(op, "Constant")) {
		node.choice->remark = "becomes a weight";
		if (node.outputs[0])
			node.outputs[0]->type = gt_onnx_infer_output(checker, &node);
		return true;
	}
	const Onnx__Function *function = g_hash_table_lookup(checker->functions, key);
	if (function && !gt_registry_op(checker->registry, op))
		return check_call(scope, &node, function);
	bool has_schema = gt_onnx_find_schema(checker, &node);
	if (!check_subgraphs(scope, &node))
		return false;
	if (has_schema && gt_onnx_apply_schema(checker, &node))
		gt_onnx_place_node(checker, &node);
	return true;
}

static bool is_within_limits(const struct scope *scope, const Onnx__Node *def)
{
	struct gt_onnx_checker *checker = scope->checker;
	// Long names take time too, and a function's are met again in each call.
	checker->work +=
		1 + def->n_input + def->n_attribute +
		(scope->function ? protobuf_c_message_get_packed_size(&def->base) / 16 : 0);
	if (checker->depth > GT_MAX_MESSAGE_DEPTH)
		return gt_fail(scope->error, GT_ERROR_FORMAT,
			       "its functions call themselves, or it nests more than %d of them "
			       "and subgraphs",
			       GT_MAX_MESSAGE_DEPTH);
	return (checker->report->nodes->len < GT_MAX_GRAPH_NODES &&
		checker->work < GT_MAX_MESSAGES) ||
	       gt_fail(scope->error, GT_ERROR_FORMAT,
		       "with each call of a function, it has more than %d nodes or %d edges and "
		       "attributes",
		       GT_MAX_GRAPH_NODES, GT_MAX_MESSAGES);
}

/* A node that waits for its producers, and how many of its inputs have been looked at. */
struct frame {
	size_t node, input;
};

/* The runtime sorts the nodes, so a file need not. A long chain must not overflow our stack. */
static bool visit(struct scope *scope, size_t first)
{
	if (scope->states[first] != UNSEEN)
		return scope->states[first] == DONE ||
		       gt_fail(scope->error, GT_ERROR_FORMAT, "a %s node depends on its own output",
			       scope->nodes[first]->op_type);
	g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct frame));
	g_array_append_val(stack, (struct frame){ first });
	bool is_valid = true;
	scope->checker->depth++;
	while (is_valid && stack->len) {
		struct frame *top = &g_array_index(stack, struct frame, stack->len - 1);
		const Onnx__Node *def = scope->nodes[top->node];
		scope->states[top->node] = WAITING;
		if (top->input == def->n_input) {
			is_valid = is_within_limits(scope, def) && check_node(scope, def);
			scope->states[top->node] = DONE;
			g_array_set_size(stack, stack->len - 1);
			continue;
		}
		const char *name = def->input[top->input++];
		const struct gt_onnx_value *value =
			*name && scope->values ? g_hash_table_lookup(scope->values, name) : NULL;
		if (value && value->producer && scope->states[value->producer - 1] == UNSEEN)
			g_array_append_val(stack, (struct frame){ value->producer - 1 });
	}
	scope->checker->depth--;
	return is_valid;
}

bool gt_onnx_check_graph(struct gt_onnx_checker *checker, GError **error)
{
	__attribute__((cleanup(scope_clear))) struct scope scope = { checker, .error = error };
	return check_graph(&scope, checker->model->graph, NULL);
}
