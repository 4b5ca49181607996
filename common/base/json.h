#ifndef GT_JSON_H
#define GT_JSON_H
#include <jansson.h>

#include "common/base/base.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/**
 * Returns a JSON string, or NULL for NULL. Bad UTF-8 is repaired, since Jansson would refuse it.
 */
json_t *gt_json_text(const char *text);

/** Returns a hex string, since JSON readers round large numbers; or NULL for 0. */
json_t *gt_json_hex(uint64_t value);

/** Returns a JSON integer, or NULL for GT_ABSENT. */
json_t *gt_json_number(int64_t value);

/** Set @p key to @p value and take ownership of it. A NULL value leaves the key out. */
void gt_json_put(json_t *object, const char *key, json_t *value);

/** Turn each member of @p object such as 1.0 into an integer. JSON does not tell the two apart. */
void gt_json_make_whole(json_t *object);

#endif
