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

void gt_json_make_whole(json_t *object)
{
	for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
		const json_t *member = json_object_iter_value(at);
		double number = json_real_value(member);
		if (json_is_real(member) && ABS(number) <= INT32_MAX && number == (int32_t)number)
			json_object_iter_set_new(object, at, json_integer((int32_t)number));
	}
}
