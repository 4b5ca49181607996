#include "common/base/json.h"

#include "common/base/text.h"

#include <inttypes.h>

json_t *gt_json_text(const char *text)
{
	g_autofree char *valid = text ? gt_text_repair(text, -1) : NULL;
	return json_string(valid);
}

json_t *gt_json_hex(uint64_t value)
{
	return value ? json_sprintf("0x%" PRIx64, value) : NULL;
}

json_t *gt_json_number(int64_t value)
{
	return value == GT_ABSENT ? NULL : json_integer(value);
}

void gt_json_put(json_t *object, const char *key, json_t *value)
{
	if (value)
		json_object_set_new(object, key, value);
}
