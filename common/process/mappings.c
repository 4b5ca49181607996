/* The list of a target's mappings, and of the programs and libraries that they belong to. */
#include <stdlib.h>

#include "common/freestanding/glob.h"
#include "common/process/maps.h"
#include "common/process/target.h"

static struct gt_image *image_for(struct gt_target *target, const struct gt_mapping *mapping,
				  uint64_t offset, uint64_t inode, const char *path)
{
	struct gt_image *image = gt_at(target->images, (int64_t)target->images->len - 1);
	bool continues = image && image->inode == inode && g_str_equal(image->path, path);
	if (!continues && offset != 0)
		return NULL;
	// Small files from lld map their first page more than once, with no gap in between.
	if (!continues || (offset == 0 && mapping->start != image->end)) {
		image = g_new0(struct gt_image, 1);
		image->path = g_strdup(path);
		image->inode = inode;
		image->start = mapping->start;
		image->first_end = mapping->end;
		g_ptr_array_add(target->images, image);
	}
	image->end = mapping->end;
	image->has_code |= mapping->executable;
	return image;
}

static void add_mapping(struct gt_target *target, const struct gt_maps_line *line)
{
	const char *path = line->name;
	uint64_t inode = line->inode;
	struct gt_mapping mapping = { line->start,    line->end,	line->offset, inode,
				      line->writable, line->executable, .name = path };
	// Anonymous huge pages have an inode, as if they were a file.
	inode = g_str_has_prefix(path, "/anon_hugepage") ? 0 : inode;
	if (line->is_private && (inode || g_str_equal(path, "[vdso]")))
		mapping.image = image_for(target, &mapping, mapping.offset, inode, path);
	else
		mapping.anonymous = line->is_private && mapping.writable;
	mapping.starts_blank = !mapping.image && (!inode || g_str_has_prefix(path, "/memfd:"));
	mapping.is_device = g_str_has_prefix(path, "[vvar") ||
			    (GT_MATCHES(path, "/dev/*", "/sys/*", "anon_inode:*", "/dmabuf:*") &&
			     !GT_MATCHES(path, "/dev/shm/*", "/dev/zero*"));

	if (g_str_equal(path, "[heap]")) {
		target->heap_start = target->heap_start ? target->heap_start : mapping.start;
		target->heap_end = mapping.end;
	}

	// The listing of a running process can repeat a range that changed while it was read.
	GArray *mappings = target->mappings;
	if (!mappings->len ||
	    g_array_index(mappings, struct gt_mapping, mappings->len - 1).end <= mapping.start)
		g_array_append_val(mappings, mapping);
}

void gt_target_read_mappings(struct gt_target *target)
{
	struct gt_maps_line line;
	for (char *rest = target->maps; gt_maps_next(&rest, &line);)
		if (line.readable)
			add_mapping(target, &line);
}

static int compare_address(const void *key, const void *element)
{
	uint64_t address = *(const uint64_t *)key;
	const struct gt_mapping *mapping = element;
	return (address >= mapping->end) - (address < mapping->start);
}

const struct gt_mapping *gt_target_mapping(const struct gt_target *target, uint64_t address)
{
	if (!target->mappings->len)
		return NULL;
	return bsearch(&address, target->mappings->data, target->mappings->len,
		       sizeof(struct gt_mapping), compare_address);
}

void gt_target_split_mapping(struct gt_target *target, uint64_t address)
{
	struct gt_mapping *lower = (struct gt_mapping *)gt_target_mapping(target, address);
	if (!lower || !lower->anonymous || lower->start == address)
		return;
	struct gt_mapping upper = *lower;
	lower->end = upper.start = address;
	unsigned index = (unsigned)(lower - &g_array_index(target->mappings, struct gt_mapping, 0));
	g_array_insert_val(target->mappings, index + 1, upper);
}

struct gt_image *gt_target_image(const struct gt_target *target, uint64_t address)
{
	const struct gt_mapping *mapping = gt_target_mapping(target, address);
	return mapping ? mapping->image : NULL;
}

bool gt_target_is_code(const struct gt_target *target, uint64_t address)
{
	const struct gt_mapping *mapping = gt_target_mapping(target, address);
	// qemu-user lists neighbouring segments of a file with the permissions of the first.
	return mapping && (mapping->executable || (!target->pid && mapping->image));
}
