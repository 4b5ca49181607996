#include "common/process/target.h"

#include <stdlib.h>
#include <string.h>

#include "common/process/arch.h"
#include "common/process/core.h"
#include "common/process/denial.h"
#include "common/process/pages.h"
#include "common/process/procfs.h"

enum {
	PAGE = 4096,
	MOST_CACHED_PAGES = 4096,
};

static bool read_from_file(const struct gt_target *target, uint64_t address, void *out, size_t size)
{
	struct gt_image *image = gt_target_image(target, address);
	size_t file_size = 0;
	const uint8_t *bytes = image && image->elf ? gt_elf_bytes(image->elf, &file_size) : NULL;
	GElf_Phdr segment;
	for (int i = 0; bytes && gelf_getphdr(image->elf->elf, i, &segment); i++) {
		uint64_t start = image->bias + segment.p_vaddr;
		uint64_t offset = segment.p_offset + address - start;
		if (segment.p_type == PT_LOAD && !(segment.p_flags & PF_W) &&
		    address + size > start && address < start + segment.p_filesz &&
		    offset < file_size) {
			memset(out, 0, size);
			memcpy(out, bytes + offset, MIN(size, file_size - offset));
			return true;
		}
	}
	return false;
}

/* A page of a file that the target does not hold is unchanged, so it can be read from the file. */
static size_t copy_from_file(struct gt_target *target, const struct gt_mapping *mapping,
			     uint64_t address, void *out, size_t size)
{
	if (!gt_image_elf(target, mapping->image) || mapping->image->is_rebuilt)
		return 0;
	size_t file_size = 0;
	const uint8_t *bytes = gt_elf_bytes(mapping->image->elf, &file_size);
	uint64_t offset = mapping->offset + address - mapping->start;
	if (!bytes || offset >= file_size)
		return 0;
	size = MIN(size, mapping->end - address);
	memset(out, 0, size);
	memcpy(out, bytes + offset, MIN(size, file_size - offset));
	return size;
}

uint64_t gt_target_held_bytes(const struct gt_target *target, const struct gt_mapping *mapping)
{
	const struct gt_core_segment *dumped =
		target->core ? gt_core_segment(target->core, mapping->start) : NULL;
	uint64_t end = dumped ? dumped->start + (dumped->bytes & -GT_WORD) : mapping->end;
	return CLAMP(end, mapping->start, mapping->end) - mapping->start;
}

size_t gt_target_copy(const struct gt_target *target, uint64_t address, void *out, size_t size)
{
	if (!target->pid)
		return read_from_file(target, address, out, size) ? size : 0;
	return gt_pages_copy(target, address, out, size, copy_from_file);
}

bool gt_target_read(const struct gt_target *target, uint64_t address, void *out, size_t size)
{
	return gt_target_copy(target, address, out, size) == size;
}

static bool read_uncached(void *target, uint64_t address, void *out, size_t size)
{
	return gt_target_read(target, address, out, size);
}

struct gt_page_copy {
	uint64_t address;
	uint8_t bytes[PAGE];
};

static const struct gt_page_copy *cached_page(struct gt_target *target, uint64_t address)
{
	struct gt_page_copy *page = g_hash_table_lookup(target->pages, &address);
	if (page || !gt_target_mapping(target, address))
		return page;
	if (g_hash_table_size(target->pages) >= MOST_CACHED_PAGES)
		gt_target_forget(target);
	page = g_new(struct gt_page_copy, 1);
	page->address = address;
	if (!target->pid)
		gt_image_elf(target, gt_target_image(target, address));
	if (!gt_target_read(target, address, page->bytes, PAGE)) {
		g_free(page);
		return NULL;
	}
	g_hash_table_add(target->pages, page);
	return page;
}

static bool read_cached(void *context, uint64_t address, void *out, size_t size)
{
	struct gt_target *target = context;
	for (size_t done = 0; done < size;) {
		size_t offset = (address + done) % PAGE, part = MIN(size - done, PAGE - offset);
		const struct gt_page_copy *page = target->last_page;
		if (!page || page->address != address + done - offset)
			page = cached_page(target, address + done - offset);
		if (!page)
			return false;
		target->last_page = page;
		memcpy((uint8_t *)out + done, page->bytes + offset, part);
		done += part;
	}
	return true;
}

void gt_target_forget(struct gt_target *target)
{
	target->last_page = NULL;
	g_hash_table_remove_all(target->pages);
}

static void image_free(void *data)
{
	struct gt_image *image = data;
	dwarf_end(image->dwarf);
	gt_elf_free(image->elf);
	gt_elf_free(image->debug);
	g_free(image->build_id);
	g_free(image->path);
	g_free(image);
}

static int find_live_thread(int pid)
{
	g_autoptr(GArray) tids = gt_proc_numbers("%d/task", pid);
	g_array_prepend_val(tids, pid);
	for (unsigned i = 0; i < tids->len; i++) {
		struct gt_proc_stat stat;
		int tid = g_array_index(tids, int, i);
		if (gt_proc_stat(pid, tid, &stat) && !strchr("ZX", stat.state))
			return tid;
	}
	return 0;
}

struct gt_target *gt_target_from_maps(const char *maps, const struct gt_processor *processor)
{
	struct gt_target *target = g_new0(struct gt_target, 1);
	target->processor = processor;
	target->memory = (struct gt_live_memory){ -1, -1, 0 };
	target->maps = g_strdup(maps);
	target->mappings = g_array_new(FALSE, FALSE, sizeof(struct gt_mapping));
	target->images = g_ptr_array_new_with_free_func(image_free);
	target->pages = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	target->peek = (struct gt_peek){ read_cached, target };
	target->uncached = (struct gt_peek){ read_uncached, target };
	gt_target_read_mappings(target);
	return target;
}

/* The program need not be the first image: `ulimit -s unlimited` puts libraries below it. */
static struct gt_image *find_program(const struct gt_target *target)
{
	g_autofree char *path = gt_proc_link("%d/exe", target->live_tid);
	gt_each(struct gt_image, image, target->images)
		if (image->has_code && g_strcmp0(image->path, path) == 0)
			return image;
	return gt_at(target->images, 0);
}

static bool check_word_size(struct gt_target *target, GError **error)
{
	struct gt_elf *program = gt_image_elf(target, target->program);
	uint64_t word = program && gelf_getclass(program->elf) == ELFCLASS32 ? 4 : 8;
	return !program || word == target->processor->word ||
	       gt_fail(error, GT_ERROR_FORMAT,
		       "process %d is a %d-bit program, which this build cannot read", target->pid,
		       (int)(8 * word));
}

bool gt_target_is_alive(struct gt_target *target)
{
	uint64_t end = target->program->start + 1;
	return gt_live_memory_page_state(&target->memory, target->program->start, &end) !=
	       GT_PAGE_UNREADABLE;
}

static bool check_readable(struct gt_target *target, GError **error)
{
	const struct gt_image *program = target->program;
	if (program && gt_live_memory_open(&target->memory, target->live_tid) &&
	    gt_target_is_alive(target))
		return check_word_size(target, error);
	if (!find_live_thread(target->pid))
		return gt_fail(error, GT_ERROR_GONE, "process %d has exited", target->pid);
	if (target->maps && !program)
		return gt_fail(error, GT_ERROR_GONE,
			       "process %d has no memory: it is exiting, or is a kernel thread",
			       target->pid);
	struct gt_denial denial;
	gt_denial_read(target->pid, &denial);
	return gt_denial_explain(&denial, error);
}

struct gt_target *gt_target_open_as(int pid, const struct gt_processor *processor, GError **error)
{
	int live_tid = find_live_thread(pid);
	g_autofree char *maps = gt_proc_read("%d/task/%d/maps", pid, live_tid);
	g_autoptr(gt_target) target = gt_target_from_maps(maps, processor);
	target->pid = pid;
	target->live_tid = live_tid;
	target->program = find_program(target);
	return check_readable(target, error) ? g_steal_pointer(&target) : NULL;
}

struct gt_target *gt_target_open(int pid, GError **error)
{
	return gt_target_open_as(pid, GT_NATIVE, error);
}

void gt_target_free(struct gt_target *target)
{
	if (!target)
		return;
	gt_live_memory_close(&target->memory);
	g_array_unref(target->mappings);
	g_ptr_array_unref(target->images);
	g_hash_table_unref(target->pages);
	g_clear_pointer(&target->mounts, g_ptr_array_unref);
	g_clear_pointer(&target->own_mounts, g_ptr_array_unref);
	g_free(target->maps);
	g_free(target);
}
