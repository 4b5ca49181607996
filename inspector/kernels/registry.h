/* The ops and kernels of a runtime, and the file that they are saved in. See docs/kernels.md. */
#ifndef GT_KERNELS_REGISTRY_H
#define GT_KERNELS_REGISTRY_H
#include "common/base/error.h"
#include "common/base/json.h"
#include "inspector/model/snapshot.h"

#define GT_REGISTRY_FORMAT "graphtop-registry"
enum {
	GT_REGISTRY_VERSION = 1
};

/** Which format of model a runtime loads. */
enum gt_model_family {
	GT_FAMILY_TENSORFLOW,
	GT_FAMILY_LITERT,
	GT_FAMILY_ONNX,
	GT_FAMILIES,
};

extern const struct gt_family_names {
	const char *key;     /**< The field `framework` of a registry file. */
	const char *runtime; /**< For people. */
	const char *package; /**< A value for --framework. */
} gt_family_names[GT_FAMILIES];

/** An attribute that an op declares. Its values are text, such as "float" or "[1|2]". */
struct gt_op_attribute {
	const char *name, *type;
	const char *default_text; /**< NULL if it has no default. */
	const char *allowed;	  /**< Values with | between them. NULL for any. */
	json_int_t minimum;	  /**< The least value of an integer, or length of a list. */
};

struct gt_op {
	const char *name;
	int is_stateful;
	int removed_in; /**< Graphs of this version or later may not use it. 0 if any may. */
	const char *replacement; /**< TensorFlow's advice on what to use instead. */
	GPtrArray *attributes, *kernels;
	const json_t
		*refused_types; /**< Only in LiteRT: for a node of one input and like output. */
	const json_t *schemas;	/**< Only in ONNX Runtime: its definition in each opset. */
};

/** Immutable. Its strings belong to its document. */
struct gt_registry {
	json_t *document;
	const char *runtime; /**< For people: "TensorFlow 2.21.0". */
	enum gt_model_family family;
	const char *version; /**< Such as "2.21.0". Empty if it is not known. */
	GPtrArray *devices;  /**< Such as "CPU:0". */
	int uses_onednn;
	int ignores_unknown_attributes;
	GPtrArray *ops;
	GHashTable *ops_by_name;
};

struct gt_registry *gt_registry_load(const char *path, GError **error);

/** Load a registry faster, by leaving out ops whose names are not in the set @p wanted. */
struct gt_registry *gt_registry_load_part(const char *path, GHashTable *wanted, GError **error);

/** The like for the contents of a file. @p wanted may be NULL. */
struct gt_registry *gt_registry_parse(GBytes *bytes, GHashTable *wanted, GError **error);

/** Takes ownership of @p document. */
struct gt_registry *gt_registry_new(json_t *document, GError **error);
void gt_registry_free(struct gt_registry *registry);
typedef struct gt_registry gt_registry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_registry, gt_registry_free)

/** The registry as the text of its file. The caller frees it. */
char *gt_registry_text(const struct gt_registry *registry);

/** These return NULL if there is none. */
const struct gt_op *gt_registry_op(const struct gt_registry *registry, const char *name);
const struct gt_op_attribute *gt_op_attribute(const struct gt_op *op, const char *name);

/** Whether the runtime's version is known, and is before @p release, such as "2.15". */
bool gt_registry_is_before(const struct gt_registry *registry, const char *release);

/** Whether plugins were loaded into the runtime. */
bool gt_registry_has_plugins(const struct gt_registry *registry);

/** Whether the runtime has this device. An @p index of GT_ABSENT matches any. */
bool gt_registry_has_device(const struct gt_registry *registry, const char *type, int64_t index);

#endif
