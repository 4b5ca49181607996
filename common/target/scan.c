#include "common/target/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum {
	BLOCK_BYTES = 256 << 10, // stays in the second-level cache
	MARGIN_BYTES = GT_SCAN_MARGIN * GT_WORD,
	PAGEMAP_BATCH = 4096,
	PRESENT_OR_SWAPPED_SHIFT = 62,
};

struct scan {
	struct gt_target *target;
	gt_scan_visitor visit;
	void *data;
	uint64_t *buffer;
};

static void scan_run(const struct scan *scan, uint64_t start, uint64_t end)
{
	uint8_t *block = (uint8_t *)(scan->buffer + GT_SCAN_MARGIN);
	for (uint64_t at = start; at < end; at += BLOCK_BYTES) {
		size_t size = MIN(end - at, BLOCK_BYTES);
		size_t before = at > start ? MARGIN_BYTES : 0;
		size_t after = at + size < end ? MARGIN_BYTES : 0;
		memset(block - MARGIN_BYTES, 0, MARGIN_BYTES);
		memset(block + size, 0, MARGIN_BYTES);
		// A failure means that the range has just been unmapped, so nothing lives there.
		if (gt_target_read(scan->target, at - before, block - before,
				   before + size + after))
			scan->visit(at, scan->buffer + GT_SCAN_MARGIN, size / GT_WORD, scan->data);
	}
}

static bool scan_mapping(const struct scan *scan, int pagemap, const struct gt_mapping *mapping)
{
	uint64_t page_size = (uint64_t)getpagesize(), run = mapping->start;
	uint64_t entries[PAGEMAP_BATCH];
	for (uint64_t at = mapping->start; at < mapping->end;) {
		size_t count = MIN((mapping->end - at) / page_size, PAGEMAP_BATCH);
		if (pread(pagemap, entries, count * sizeof *entries,
			  (off_t)(at / page_size * sizeof *entries)) !=
		    (ssize_t)(count * sizeof *entries))
			return false;
		for (size_t i = 0; i < count; i++, at += page_size)
			if (entries[i] >> PRESENT_OR_SWAPPED_SHIFT == 0) {
				scan_run(scan, run, at);
				run = at + page_size;
			}
	}
	scan_run(scan, run, mapping->end);
	return true;
}

bool gt_target_scan(struct gt_target *target, gt_scan_visitor visit, void *data, GError **error)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/pagemap", target->live_tid);
	gt_autofd int pagemap = open(path, O_RDONLY | O_CLOEXEC);
	if (pagemap < 0)
		return gt_fail(error, GT_ERROR_IO, "cannot open %s: %s", path, g_strerror(errno));

	g_autofree uint64_t *buffer = g_malloc(BLOCK_BYTES + 2 * MARGIN_BYTES);
	struct scan scan = { target, visit, data, buffer };
	for (unsigned i = 0; i < target->mappings->len; i++) {
		const struct gt_mapping *mapping =
			&g_array_index(target->mappings, struct gt_mapping, i);
		if (mapping->anonymous && !scan_mapping(&scan, pagemap, mapping))
			return gt_fail(error, GT_ERROR_IO, "%s ended early", path);
	}
	return true;
}
