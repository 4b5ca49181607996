/* The state that the stages of an ONNX model's check share, and their entry points. */
#ifndef GT_KERNELS_ONNX_CHECKER_H
#define GT_KERNELS_ONNX_CHECKER_H
#include "inspector/kernels/onnx/model.h"
#include "inspector/kernels/registry.h"
#include "inspector/kernels/report.h"

#define GT_ONNX_TRY_IT "check with --against, which also loads the model"

struct gt_onnx_checker {
	const Onnx__Model *model;
	const struct gt_registry *registry;
	struct gt_kernel_report *report;
	GPtrArray *providers;  /**< In order of preference. The CPU is among them. */
	GHashTable *functions; /**< Onnx__Function by its op's name and overload. */
	GHashTable *opsets;    /**< The version of each domain that the model imports. */
	size_t work;	       /**< Nodes, edges and attributes, over all calls of functions. */
	unsigned depth;
	bool has_unknown_types;
};

/** A tensor, sequence or map that flows along an edge. */
struct gt_onnx_value {
	const char *name;
	const char *type; /**< As "float" or "seq(int64)", kept by the report. NULL if unknown. */
	size_t producer;  /**< The number of its node, from 1. It is 0 for an input or a weight. */
	bool is_defined;  /**< False if the graph only declares its type. */
	bool is_omitted; /**< It is an optional input that the caller of its function leaves out. */
	bool is_widened; /**< It is float16, and its node computes in float. */
	bool has_cast;	 /**< The runtime's Cast of it is in the report. */
};

/** One node, in one call of its function. */
struct gt_onnx_node {
	const Onnx__Node *def;
	GPtrArray *attributes;	    /**< Of Onnx__Attribute, parallel to `attribute_names`. */
	GPtrArray *attribute_names; /**< They differ if an attribute refers to the caller's. */
	struct gt_onnx_value **inputs, **outputs; /**< NULL where one is omitted. */
	int64_t opset;
	const struct gt_op *op;
	const json_t *schema;
	GPtrArray *
		bindings; /**< Of struct gt_attribute: what kernels constrain. Borrows its texts. */
	struct gt_kernel_choice *choice;
};

/* types.c */

/** The names of the element types by number, ending with NULL. */
extern const char *const gt_onnx_element_types[];

/** These return text that the report keeps, or NULL if the type is not known. */
const char *gt_onnx_type_text(struct gt_onnx_checker *checker, const Onnx__Type *type);
const char *gt_onnx_tensor_type(struct gt_onnx_checker *checker, const Onnx__Tensor *tensor);
const char *gt_onnx_type_wrap(struct gt_onnx_checker *checker, const char *container,
			      const char *type);

/** The type within a sequence or an optional. Any other type is returned as it is. */
const char *gt_onnx_type_unwrap(struct gt_onnx_checker *checker, const char *type);

/** The type of an output that the node's attributes or inputs decide, and its schema does not. */
const char *gt_onnx_infer_output(struct gt_onnx_checker *checker, const struct gt_onnx_node *node);

/** The node's attribute of that name, or NULL. */
const Onnx__Attribute *gt_onnx_node_attribute(const struct gt_onnx_node *node, const char *name);

/* schema.c */

/** Find the node's op and schema. Returns false, and adds a finding, if there is none. */
bool gt_onnx_find_schema(struct gt_onnx_checker *checker, struct gt_onnx_node *node);

/** Bind the schema's type variables and type the outputs. Returns false after adding a finding. */
bool gt_onnx_apply_schema(struct gt_onnx_checker *checker, struct gt_onnx_node *node);

/** Give @p value the @p type, if known, that @p node produces. Adds a finding if it has another. */
void gt_onnx_set_type(struct gt_onnx_checker *checker, const struct gt_onnx_node *node,
		      struct gt_onnx_value *value, const char *type);

/* place.c */

/** Choose the node's provider and kernel, with casts if need be, or add a finding. */
void gt_onnx_place_node(struct gt_onnx_checker *checker, struct gt_onnx_node *node);

/** Add the Cast that the runtime inserts if @p value is not in the precision that its user wants.
 */
void gt_onnx_add_cast(struct gt_onnx_checker *checker, struct gt_onnx_value *value,
		      bool wants_float, const char *function);

/* graph.c */

/** Check every node. Fails if the model is not a valid graph, or exceeds the limits. */
bool gt_onnx_check_graph(struct gt_onnx_checker *checker, GError **error);

#endif
