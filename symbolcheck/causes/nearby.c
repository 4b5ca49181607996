#include "symbolcheck/causes/nearby.h"

#include <string.h>

#include "common/base/text.h"

enum {
	MOST_LIBRARIES = 4096
};

static int by_length(const void *a, const void *b)
{
	const char *left = *(char *const *)a, *right = *(char *const *)b;
	int longer = (int)strlen(gt_text_basename(left)) - (int)strlen(gt_text_basename(right));
	return longer ? longer : strcmp(left, right);
}

/* An image need not have a cache, so its usual directories are listed. */
static GPtrArray *system_paths(const struct gt_simulated_process *process)
{
	const char *triplet = gt_machine_triplet(&process->machine);
	g_autofree char *multiarch = g_build_filename("/usr/lib", triplet, NULL);
	const char *folders[] = { multiarch, multiarch + strlen("/usr"), "/usr/lib64", "/usr/lib" };
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
		g_ptr_array_extend_and_steal(
			paths, gt_rootfs_list(process->system->root, folders[i], "lib*.so.[0-9]*"));
	return paths;
}

static GPtrArray *open_all(struct gt_simulated_process *process,
			   const struct gt_rootfs_path *directory)
{
	const struct gt_rootfs *root = directory ? directory->root : process->system->root;
	g_autoptr(GPtrArray) paths = directory ? gt_rootfs_list(root, directory->path, "lib*.so*")
					       : system_paths(process);
	// Shortest first, so that the advice uses the plainest of a library's names.
	g_ptr_array_sort(paths, by_length);
	GPtrArray *libraries = g_ptr_array_new_with_free_func((GDestroyNotify)gt_loaded_dso_free);
	for (unsigned i = 0; i < MIN(paths->len, MOST_LIBRARIES); i++) {
		// The sanitizers' libraries define half of libc and libstdc++ over again.
		if (GT_MATCHES(paths->pdata[i], "*/lib*san.so*", "*.so.*.*.*"))
			continue;
		g_autoptr(gt_dso) object =
			gt_system_open(process->system, root, paths->pdata[i], false, NULL);
		if (object)
			gt_dso_release_pages(object);
		if (object && gt_machine_matches(&object->machine, &process->machine))
			g_ptr_array_add(libraries, gt_loaded_dso_new(g_steal_pointer(&object), root,
								     paths->pdata[i]));
	}
	return libraries;
}

const GPtrArray *gt_nearby_libraries(struct gt_simulated_process *process,
				     const struct gt_rootfs_path *directory)
{
	g_autofree char *key = g_strdup_printf("%s %p %s", gt_machine_name(&process->machine),
					       directory ? (void *)directory->root : NULL,
					       directory ? directory->path : "");
	GPtrArray *libraries = g_hash_table_lookup(process->system->listings, key);
	if (!libraries)
		g_hash_table_insert(process->system->listings, g_steal_pointer(&key),
				    libraries = open_all(process, directory));
	return libraries;
}
