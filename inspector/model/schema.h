/* The records of snapshot.h as tables, which drive creating, freeing, writing and reading. */
#ifndef GT_SCHEMA_H
#define GT_SCHEMA_H
#include "inspector/model/snapshot.h"

#define GT_SNAPSHOT_FORMAT "graphtop"
enum {
	GT_SNAPSHOT_MAJOR = 1,
	GT_SNAPSHOT_MINOR = 4
};

/** Sums and doublings of numbers from a file must not overflow. */
#define GT_LARGEST_NUMBER (INT64_MAX / 8)

enum gt_field_type {
	GT_FIELD_NUMBER,
	GT_FIELD_HEX,
	GT_FIELD_FLAG,
	GT_FIELD_TEXT,
	GT_FIELD_CHOICE,
	GT_FIELD_NUMBERS,
	GT_FIELD_LIST,	   /**< Records nested in their parent's line. */
	GT_FIELD_CHILDREN, /**< Records on lines of their own, after their parent's. */
};

struct gt_field {
	const char *name;
	enum gt_field_type type;
	bool required;
	size_t offset;
	const char *const *choices;
	bool is_rare; /**< The first choice means "none", and is not written. */
	const struct gt_record *record;
};

struct gt_record {
	const char *type;
	size_t size;
	const struct gt_field *fields; /**< Ends with a NULL name. */
	GDestroyNotify free;
	bool is_shared; /**< The record is reference-counted, and `free` drops one reference. */
};

extern const struct gt_record gt_snapshot_record, gt_host_record, gt_process_record,
	gt_module_record, gt_stack_record, gt_frame_record, gt_thread_record,
	gt_python_frame_record, gt_stage_record, gt_step_record, gt_node_record,
	gt_attribute_record, gt_resource_record, gt_member_record, gt_kernel_record,
	gt_task_range_record, gt_collective_group_record, gt_parameter_record;

extern const char *const gt_resource_kind_names[];
extern const char *const gt_wait_kind_names[];
extern const char *const gt_object_kind_names[];

void *gt_record_new(const struct gt_record *record);
void *gt_record_append(GPtrArray *list, const struct gt_record *record);

#define GT_FIELD_OF(type, object, field) G_STRUCT_MEMBER(type, (object), (field)->offset)

#endif
