#include "symbolcheck/loader/loaded.h"

#include "common/base/text.h"

struct gt_loaded_dso *gt_loaded_dso_new(struct gt_dso *owned, const struct gt_rootfs *root,
					const char *path)
{
	struct gt_loaded_dso *loaded = g_new0(struct gt_loaded_dso, 1);
	loaded->object = owned;
	loaded->place = (struct gt_rootfs_path){ root, g_strdup(path) };
	loaded->name = gt_text_basename(loaded->place.path);
	loaded->dependencies = g_ptr_array_new();
	return loaded;
}

void gt_loaded_dso_free(struct gt_loaded_dso *loaded)
{
	if (!loaded)
		return;
	g_clear_pointer(&loaded->search_path, g_array_unref);
	g_ptr_array_unref(loaded->dependencies);
	g_free(loaded->place.path);
	gt_dso_unref(loaded->object);
	g_free(loaded);
}
