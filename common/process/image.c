/* Finding the very file that a target loaded. A wrong one gives plausible, false stacks. */
#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <string.h>

#include "common/base/child.h"
#include "common/process/files.h"
#include "common/process/mapped_elf.h"
#include "common/process/pages.h"
#include "common/process/procfs.h"

#define DOWNLOAD_LIMIT_NS (120 * GT_SECOND)
#define DEBUG_DIRECTORY "/usr/lib/debug"

/* This much of a file's start holds the program headers and, in practice, the build id. */
enum {
	IDENTIFYING_BYTES = 4096
};

struct gt_file_search gt_file_search;

/* A file is identified by what the target itself holds, so no other file may fill in for that. */
static bool read_held(void *target, uint64_t address, void *out, size_t size)
{
	return gt_pages_copy(target, address, out, size, NULL) == size;
}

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
	if (!read_held(target, image->start, loaded, size))
		return false;
	// patchelf may move the dynamic section here, and the loader writes to that.
	if (gt_elf_segment(file, PT_DYNAMIC, &dynamic) && dynamic.p_offset < size)
		memcpy(loaded + dynamic.p_offset, bytes + dynamic.p_offset,
		       MIN(dynamic.p_filesz, size - dynamic.p_offset));
	return memcmp(loaded, bytes, size) == 0;
}

/* Stripping changes a file's header, but neither its build id nor its segments. */
static bool has_the_same_segments(const struct gt_mapped_elf *loaded, struct gt_elf *file)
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
			       const struct gt_mapped_elf *loaded, struct gt_elf *file)
{
	if (!loaded->count && target->live_tid && file->inode == image->inode)
		return true;
	g_autofree char *id = gt_elf_build_id(file);
	return image->build_id
		       ? g_strcmp0(id, image->build_id) == 0 && has_the_same_segments(loaded, file)
		       : starts_the_same(target, image, file);
}

static const struct gt_mount *own_remote_mount(struct gt_target *target, const char *path)
{
	target->own_mounts = target->own_mounts ? target->own_mounts : gt_mounts_read(0);
	return gt_mounts_find_remote(target->own_mounts, path);
}

const struct gt_mount *gt_target_remote_mount(struct gt_target *target, const char *path)
{
	if (!target->live_tid)
		return NULL;
	target->mounts = target->mounts ? target->mounts : gt_mounts_read(target->live_tid);
	const struct gt_mount *mount = gt_mounts_find_remote(target->mounts, path);
	// After chroot(), /proc spells the target's paths as we see them.
	g_autofree char *root = mount ? NULL : gt_proc_link("%d/root", target->live_tid);
	return root && !g_str_equal(root, "/") ? own_remote_mount(target, path) : mount;
}

/* A way for us to reach a file of the target's. */
struct place {
	char *path; /**< Owned, or NULL if there is no such way. */
	const struct gt_mount *remote;
};

static struct gt_elf *open_place(struct gt_image *image, struct place place)
{
	g_autofree char *path = place.path;
	if (path && place.remote && !gt_mount_is_responsive(place.remote, path)) {
		image->stalled_mount = place.remote->name;
		return NULL;
	}
	return path ? gt_elf_open(path, NULL) : NULL;
}

static struct gt_elf *open_if_same(struct gt_target *target, struct gt_image *image,
				   const struct gt_mapped_elf *loaded, struct place place)
{
	struct gt_elf *file = open_place(image, place);
	if (!file || is_the_loaded_file(target, image, loaded, file))
		return file;
	image->met_another_build = true;
	gt_elf_free(file);
	return NULL;
}

enum root {
	GIVEN_ROOT,
	TARGET_ROOT,
	OUR_ROOT,
	ROOTS
};

static struct place locate(struct gt_target *target, enum root root, const char *path)
{
	if (root == GIVEN_ROOT && gt_file_search.locate)
		return (struct place){ gt_file_search.locate(gt_file_search.root, path), NULL };
	if (root == TARGET_ROOT && target->live_tid)
		return (struct place){ g_strdup_printf("/proc/%d/root%s", target->live_tid, path),
				       gt_target_remote_mount(target, path) };
	if (root == OUR_ROOT)
		return (struct place){ g_strdup(path), own_remote_mount(target, path) };
	return (struct place){ 0 };
}

/* @p kind is "executable" or "debuginfo". */
static struct place download(const struct gt_image *image, const char *kind)
{
	if (!gt_file_search.debuginfod_find || !image->build_id || !image->inode)
		return (struct place){ 0 };
	char *command[] = { (char *)gt_file_search.debuginfod_find, (char *)kind, image->build_id,
			    NULL };
	g_auto(gt_child) child = { .command = command, .limit_ns = DOWNLOAD_LIMIT_NS };
	bool has_come = gt_child_run(&child, NULL) && child.status == 0;
	return (struct place){ has_come ? gt_child_last_lines(child.output, 1) : NULL, NULL };
}

static char *original_path(const struct gt_image *image)
{
	static const char mark[] = " (deleted)";
	return g_strndup(image->path,
			 strlen(image->path) -
				 (g_str_has_suffix(image->path, mark) ? strlen(mark) : 0));
}

static struct gt_elf *search_for_file(struct gt_target *target, struct gt_image *image,
				      struct gt_mapped_elf *loaded)
{
	const struct gt_peek held = { read_held, target };
	if (gt_mapped_elf_read(&held, image->start, loaded))
		image->build_id = gt_mapped_elf_build_id(&held, loaded);

	// Both links survive deletion and upgrades. Only the privileged may follow the first.
	struct gt_elf *file = NULL;
	int tid = target->live_tid;
	g_autofree char *path = original_path(image);
	struct place link = { .remote = gt_target_remote_mount(target, path) };
	if (tid) {
		link.path = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
					    image->start, image->first_end);
		file = open_if_same(target, image, loaded, link);
	}
	for (enum root root = 0; !file && root < ROOTS; root++)
		file = open_if_same(target, image, loaded, locate(target, root, path));
	if (!file && tid && image == target->program) {
		link.path = g_strdup_printf("/proc/%d/exe", tid);
		file = open_if_same(target, image, loaded, link);
	}
	return file ? file : open_if_same(target, image, loaded, download(image, "executable"));
}

static bool read_or_blank(void *target, uint64_t address, void *out, size_t size)
{
	uint64_t page = (uint64_t)getpagesize();
	memset(out, 0, size);
	for (size_t done = 0; done < size; done += page - (address + done) % page)
		gt_pages_copy(target, address + done, (uint8_t *)out + done,
			      MIN(size - done, page - (address + done) % page), NULL);
	return true;
}

static struct gt_elf *find_file(struct gt_target *target, struct gt_image *image)
{
	struct gt_mapped_elf loaded;
	struct gt_elf *file = search_for_file(target, image, &loaded);
	// To fault in a page of a stalled mount would block us, with the target's address space
	// locked.
	image->is_only_in_memory = !file && image->has_code && !image->stalled_mount;
	if (image->is_only_in_memory && !loaded.count)
		file = search_for_file(target, image, &loaded);
	if (file && !image->build_id)
		image->build_id = gt_elf_build_id(file);
	if (!file && loaded.count) {
		bool is_partial = image->stalled_mount && target->live_tid;
		const struct gt_peek peek = { is_partial ? read_or_blank : read_held, target };
		file = gt_mapped_elf_rebuild(&peek, &loaded, is_partial);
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
	read_held(target, image->start, copy, size);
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

static struct gt_elf *open_debug_file(struct gt_image *image, struct place place)
{
	struct gt_elf *file = open_place(image, place);
	g_autofree char *id = file ? gt_elf_build_id(file) : NULL;
	if (g_strcmp0(id, image->build_id) == 0 && gt_elf_has_all_symbols(file))
		return file;
	gt_elf_free(file);
	return NULL;
}

/* Look where gdb does, and last for an unstripped copy at the same path in another root. */
static struct gt_elf *find_debug_file(struct gt_target *target, struct gt_image *image)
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
	for (enum root root = 0; root < ROOTS; root++)
		gt_each(char, path, paths)
			if (!file)
				file = open_debug_file(image, locate(target, root, path));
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
