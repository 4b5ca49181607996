#include "common/process/pages.h"

#include <string.h>

#include "common/process/core.h"

static size_t copy_from_core(struct gt_target *target, uint64_t address, void *out, size_t size,
			     gt_file_copier from_file)
{
	size_t copied = gt_core_copy(target->core, address, out, size);
	const struct gt_mapping *mapping = copied ? NULL : gt_target_mapping(target, address);
	return from_file && mapping && !mapping->writable
		       ? from_file(target, mapping, address, out, size)
		       : copied;
}

static size_t copy_absent(struct gt_target *target, const struct gt_mapping *mapping,
			  uint64_t address, void *out, size_t size, gt_file_copier from_file)
{
	if (mapping->starts_blank) {
		memset(out, 0, size);
		return size;
	}
	size_t copied = from_file ? from_file(target, mapping, address, out, size) : 0;
	if (!copied && mapping->image && mapping->image->is_only_in_memory)
		return gt_live_memory_copy(&target->memory, address, out, size);
	return copied;
}

/* Reading a page that is not resident would allocate it, or bring it in from a file or swap. */
static size_t copy_from_process(struct gt_target *target, uint64_t address, void *out, size_t size,
				gt_file_copier from_file)
{
	const struct gt_mapping *mapping = gt_target_mapping(target, address);
	if (!mapping || mapping->is_device)
		return 0;
	uint64_t end = address + MIN(size, mapping->end - address);
	enum gt_page_state state = gt_live_memory_page_state(&target->memory, address, &end);
	if (state == GT_PAGE_RESIDENT)
		return gt_live_memory_copy(&target->memory, address, out, end - address);
	if (state == GT_PAGE_SWAPPED)
		g_atomic_int_set(&target->met_swap, true);
	return state == GT_PAGE_ABSENT
		       ? copy_absent(target, mapping, address, out, end - address, from_file)
		       : 0;
}

size_t gt_pages_copy(const struct gt_target *target, uint64_t address, void *out, size_t size,
		     gt_file_copier from_file)
{
	size_t done = 0;
	// The cast lets files be opened as they are needed.
	for (size_t part = 1; part && done < size; done += part)
		part = (target->core ? copy_from_core : copy_from_process)(
			(struct gt_target *)target, address + done, (uint8_t *)out + done,
			size - done, from_file);
	return done;
}
