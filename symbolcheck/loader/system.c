#include "symbolcheck/loader/system.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/base/finding.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"

enum {
	HEAP_RESERVE = 96 << 20
};

/* Before glibc 2.32, a table in an older format comes first. */
struct cache_header {
	char magic[sizeof CACHE_MAGIC - 1];
	uint32_t count, unused[6];
};

struct cache_entry {
	uint32_t flags, name, path, unused;
	uint64_t capabilities; /**< What this copy needs of the processor. */
};

struct gt_system *gt_system_new(const struct gt_rootfs *root)
{
	struct gt_system *system = g_new0(struct gt_system, 1);
	system->root = root;
	system->objects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						(GDestroyNotify)gt_dso_unref);
	system->listings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						 (GDestroyNotify)g_ptr_array_unref);
	system->tuned_directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							  (GDestroyNotify)g_ptr_array_unref);
	system->gaps = g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free);
	return system;
}

void gt_system_free(struct gt_system *system)
{
	if (!system)
		return;
	g_hash_table_unref(system->listings);
	g_hash_table_unref(system->objects);
	g_clear_pointer(&system->cache, g_hash_table_unref);
	g_clear_pointer(&system->tuned_cache, g_hash_table_unref);
	g_clear_pointer(&system->interpreters, g_hash_table_unref);
	g_hash_table_unref(system->tuned_directories);
	g_ptr_array_unref(system->gaps);
	g_clear_error(&system->starved);
	g_free(system->cache_bytes);
	g_free(system);
}

/* Files are mapped whole. Under `ulimit -v` the heap must keep some room, or GLib would abort. */
static bool has_room_for(struct gt_system *system, const char *path, size_t size)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
		return true;
	void *room = mmap(NULL, size + HEAP_RESERVE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (room != MAP_FAILED)
		return munmap(room, size + HEAP_RESERVE) == 0;
	return gt_fail(
		system->starved ? NULL : &system->starved, GT_ERROR_DENIED,
		"cannot map %s (%zu MiB) beside the other libraries, since the address space "
		"is limited to %ju MiB. Raise `ulimit -v`: the files are only mapped, and take "
		"little memory",
		path, size >> 20, (uintmax_t)limit.rlim_cur >> 20);
}

struct gt_dso *gt_system_open(struct gt_system *system, const struct gt_rootfs *root,
			      const char *path, bool keep, GError **error)
{
	g_autofree char *place = gt_rootfs_locate(root, path);
	struct stat status;
	if (!place || stat(place, &status) != 0) {
		gt_fail(error, GT_ERROR_IO, "cannot open %s: %s", path,
			errno == ELOOP ? "it is a loop of symbolic links" : g_strerror(errno));
		return NULL;
	}
	g_autofree char *identity =
		g_strdup_printf("%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	struct gt_dso *object = g_hash_table_lookup(system->objects, identity);
	if (object)
		return gt_dso_ref(object);
	if (!has_room_for(system, path, (size_t)status.st_size)) {
		g_propagate_error(error, g_error_copy(system->starved));
		return NULL;
	}
	object = gt_dso_open(place, path, error);
	if (object && keep)
		g_hash_table_insert(system->objects, g_steal_pointer(&identity),
				    gt_dso_ref(object));
	return object;
}

void gt_system_release_pages(struct gt_system *system)
{
	g_autoptr(GList) objects = g_hash_table_get_values(system->objects);
	for (GList *object = objects; object; object = object->next)
		gt_dso_release_pages(object->data);
}

static void add_cached(GHashTable *cache, char *name, char *path)
{
	GPtrArray *paths = g_hash_table_lookup(cache, name);
	if (!paths)
		g_hash_table_insert(cache, name, paths = g_ptr_array_new());
	g_ptr_array_add(paths, path);
}

static void read_cache(struct gt_system *system)
{
	system->cache = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					      (GDestroyNotify)g_ptr_array_unref);
	system->tuned_cache = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						    (GDestroyNotify)g_ptr_array_unref);
	size_t size = 0;
	char *bytes = system->cache_bytes = gt_rootfs_read(system->root, "/etc/ld.so.cache", &size);
	char *start = bytes ? memmem(bytes, size, CACHE_MAGIC, strlen(CACHE_MAGIC)) : NULL;
	struct cache_header header;
	size_t left = start ? size - (size_t)(start - bytes) : 0;
	if (left < sizeof header)
		return;
	memcpy(&header, start, sizeof header);
	size_t count = MIN(header.count, (left - sizeof header) / sizeof(struct cache_entry));
	for (size_t i = 0; i < count; i++) {
		struct cache_entry entry;
		memcpy(&entry, start + sizeof header + i * sizeof entry, sizeof entry);
		if (entry.name < left && entry.path < left)
			add_cached(entry.capabilities ? system->tuned_cache : system->cache,
				   start + entry.name, start + entry.path);
	}
}

const GPtrArray *gt_system_cached(struct gt_system *system, const char *name, bool is_tuned)
{
	if (!system->cache)
		read_cache(system);
	return g_hash_table_lookup(is_tuned ? system->tuned_cache : system->cache, name);
}
