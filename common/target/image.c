/* Finding the very file that a target loaded. A wrong one gives plausible, false stacks. */
#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <string.h>

#include "common/child.h"
#include "common/target/files.h"
#include "common/target/loaded.h"
#include "common/target/target.h"

#define DOWNLOAD_LIMIT_NS (120 * GT_SECOND)
#define DEBUG_DIRECTORY "/usr/lib/debug"

/* Holds the program headers and, in practice, the build id. */
enum {
	IDENTIFYING_BYTES = 4096
};

struct gt_file_search gt_file_search;

static bool starts_the_same(struct gt_target *target, const struct gt_image *image,
			    struct gt_elf *file)
{
	size_t size = 0;
	const uint8_t *bytes = gt_elf_bytes(file, &size);
	GElf_Phdr first, dynamic;
	uint8_t loaded[IDENTIFYING_BYTES];
	if (!bytes || !gt_elf_segment(file, PT_LOAD, &first))
		return false;
	size = MIN(MIN(size, first.p_filesz), sizeof loaded);
	if (!gt_target_read(target, image->start, loaded, size))
		return false;
	// patchelf may move the dynamic section here, and the loader writes to that.
	if (gt_elf_segment(file, PT_DYNAMIC, &dynamic) && dynamic.p_offset < size)
		memcpy(loaded + dynamic.p_offset, bytes + dynamic.p_offset,
		       MIN(dynamic.p_filesz, size - dynamic.p_offset));
	return memcmp(loaded, bytes, size) == 0;
}

/* Stripping changes a file's header, but neither its build id nor its segments. */
static bool has_the_same_segments(const struct gt_loaded *loaded, struct gt_elf *file)
{
	GElf_Phdr segment;
	for (unsigned i = 0; i < loaded->count; i++)
		if (!gelf_getphdr(file->elf, (int)i, &segment) ||
		    segment.p_vaddr != loaded->segments[i].p_vaddr ||
		    segment.p_offset != loaded->segments[i].p_offset ||
		    segment.p_filesz != loaded->segments[i].p_filesz)
			return false;
	return true;
}

/* A forked child has not touched most headers, so there the inode has to identify the file. */
static bool is_the_loaded_file(struct gt_target *target, const struct gt_image *image,
			       const struct gt_loaded *loaded, struct gt_elf *file)
{
	if (!loaded->count && target->live_tid && file->inode == image->inode)
		return true;
	g_autofree char *id = gt_elf_build_id(file);
	return image->build_id
		       ? g_strcmp0(id, image->build_id) == 0 && has_the_same_segments(loaded, file)
		       : starts_the_same(target, image, file);
}

/* Takes @p path, which may be NULL. */
static struct gt_elf *open_if_same(struct gt_target *target, struct gt_image *image,
				   const struct gt_loaded *loaded, char *path)
{
	struct gt_elf *file = path ? gt_elf_open(path, NULL) : NULL;
	g_free(path);
	if (!file || is_the_loaded_file(target, image, loaded, file))
		return file;
	image->met_another_build = true;
	gt_elf_free(file);
	return NULL;
}

enum place {
	GIVEN_ROOT,
	TARGET_ROOT,
	OUR_ROOT,
	PLACES
};

static char *locate(const struct gt_target *target, enum place place, const char *path)
{
	if (place == GIVEN_ROOT)
		return gt_file_search.locate ? gt_file_search.locate(gt_file_search.root, path)
					     : NULL;
	if (place == TARGET_ROOT)
		return target->live_tid ? g_strdup_printf("/proc/%d/root%s", target->live_tid, path)
					: NULL;
	return g_strdup(path);
}

/* @p kind is "executable" or "debuginfo". Returns the path of the download, or NULL. */
static char *download(const struct gt_image *image, const char *kind)
{
	if (!gt_file_search.debuginfod_find || !image->build_id || !image->inode)
		return NULL;
	char *command[] = { (char *)gt_file_search.debuginfod_find, (char *)kind, image->build_id,
			    NULL };
	g_auto(gt_child) child = { .command = command, .limit_ns = DOWNLOAD_LIMIT_NS };
	return gt_child_run(&child, NULL) && child.status == 0
		       ? gt_child_last_lines(child.output, 1)
		       : NULL;
}

static char *original_path(const struct gt_image *image)
{
	static const char mark[] = " (deleted)";
	return g_strndup(image->path,
			 strlen(image->path) -
				 (g_str_has_suffix(image->path, mark) ? strlen(mark) : 0));
}

static struct gt_elf *search_for_file(struct gt_target *target, struct gt_image *image,
				      struct gt_loaded *loaded)
{
	if (gt_loaded_read(&target->afresh, image->start, loaded))
		image->build_id = gt_loaded_build_id(&target->afresh, loaded);

	// Both links survive deletion and upgrades. Only the privileged may follow the first.
	struct gt_elf *file = NULL;
	int tid = target->live_tid;
	if (tid)
		file = open_if_same(target, image, loaded,
				    g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
						    image->start, image->first_end));
	g_autofree char *path = original_path(image);
	for (enum place place = 0; !file && place < PLACES; place++)
		file = open_if_same(target, image, loaded, locate(target, place, path));
	if (!file && tid && image == target->program)
		file = open_if_same(target, image, loaded, g_strdup_printf("/proc/%d/exe", tid));
	return file ? file : open_if_same(target, image, loaded, download(image, "executable"));
}

static struct gt_elf *find_file(struct gt_target *target, struct gt_image *image)
{
	struct gt_loaded loaded;
	struct gt_elf *file = search_for_file(target, image, &loaded);
	image->is_only_in_memory = !file && image->has_code;
	if (image->is_only_in_memory && !loaded.count)
		file = search_for_file(target, image, &loaded);
	if (file && !image->build_id)
		image->build_id = gt_elf_build_id(file);
	if (!file && loaded.count) {
		file = gt_loaded_rebuild(&target->afresh, &loaded);
		image->is_rebuilt = file != NULL;
	}
	return file;
}

static struct gt_elf *open_file(struct gt_target *target, struct gt_image *image)
{
	if (!target->pid) {
		struct gt_elf *file = image->inode ? gt_elf_open(image->path, NULL) : NULL;
		image->build_id = file ? gt_elf_build_id(file) : NULL;
		return file;
	}
	if (image->inode)
		return find_file(target, image);
	size_t size = MIN(image->end - image->start, 1 << 20); // the vDSO
	void *copy = g_malloc0(size);
	image->is_only_in_memory = true;
	gt_target_read(target, image->start, copy, size);
	return gt_elf_from_memory(copy, size);
}

struct gt_elf *gt_image_elf(struct gt_target *target, struct gt_image *image)
{
	if (!image)
		return NULL;
	if (!image->opened) {
		image->opened = true;
		image->elf = open_file(target, image);
		GElf_Phdr first;
		if (image->elf && gt_elf_segment(image->elf, PT_LOAD, &first))
			image->bias = image->start - (first.p_vaddr - first.p_offset);
	}
	return image->elf;
}

/* Takes @p path, which may be NULL. */
static struct gt_elf *open_debug_file(const struct gt_image *image, char *path)
{
	struct gt_elf *file = path ? gt_elf_open(path, NULL) : NULL;
	g_autofree char *id = file ? gt_elf_build_id(file) : NULL;
	g_free(path);
	if (g_strcmp0(id, image->build_id) == 0 && gt_elf_has_all_symbols(file))
		return file;
	gt_elf_free(file);
	return NULL;
}

/* Where gdb looks, and last the file's own path, which another root may have unstripped. */
static struct gt_elf *find_debug_file(const struct gt_target *target, const struct gt_image *image)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(paths, g_strdup_printf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug",
					       image->build_id, image->build_id + 2));
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(image->elf->elf, &checksum);
	g_autofree char *directory = g_path_get_dirname(image->path);
	if (link) {
		g_ptr_array_add(paths, g_build_filename(directory, link, NULL));
		g_ptr_array_add(paths, g_build_filename(directory, ".debug", link, NULL));
		g_ptr_array_add(paths, g_build_filename(DEBUG_DIRECTORY, directory, link, NULL));
	}
	g_ptr_array_add(paths, original_path(image));

	struct gt_elf *file = NULL;
	for (enum place place = 0; place < PLACES; place++)
		gt_each(char, path, paths)
			if (!file)
				file = open_debug_file(image, locate(target, place, path));
	return file ? file : open_debug_file(image, download(image, "debuginfo"));
}

struct gt_elf *gt_image_symbols(struct gt_target *target, struct gt_image *image)
{
	if (!gt_image_elf(target, image))
		return NULL;
	if (!image->debug_sought && image->build_id && !gt_elf_has_all_symbols(image->elf))
		image->debug = find_debug_file(target, image);
	image->debug_sought = true;
	return image->debug ? image->debug : image->elf;
}

Dwarf *gt_image_dwarf(struct gt_target *target, struct gt_image *image)
{
	struct gt_elf *file = gt_image_symbols(target, image);
	if (!file)
		return NULL;
	if (!image->dwarf_opened)
		image->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	image->dwarf_opened = true;
	return image->dwarf;
}
