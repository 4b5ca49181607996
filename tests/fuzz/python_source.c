/* A Python file, and the same text as the marker and the version range of a requirement. */
#include "common/installed/python_source.h"

#include "common/installed/versions.h"
#include "tests/fuzz/fuzz.h"

bool fuzz(struct input input)
{
	g_autofree char *text = g_strndup((const char *)input.bytes, input.size);
	if (!text)
		return false;
	g_autoptr(GPtrArray) extras = g_ptr_array_new();
	gt_marker_holds(text, &(struct gt_marker_facts){ "3.11", "x86_64", extras });
	gt_version_is_in(text, text);
	struct gt_python_source *source = gt_python_source_find_calls(text, "load");
	unsigned count = source->mentions->len;
	for (unsigned i = 0; i < count; i++)
		gt_python_literal_names(g_array_index(source->mentions, struct gt_mention, i).text,
					"libops.so");
	gt_python_source_free(source);
	return count;
}
