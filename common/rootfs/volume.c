#include "common/rootfs/volume.h"

#include <inttypes.h>

#include "common/freestanding/glob.h"

const struct gt_file_system *gt_file_system_for(const char *type)
{
	static const struct gt_file_system *const readers[] = { &gt_ext4, &gt_squashfs };
	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
		if (GT_MATCHES(type, readers[i]->types))
			return readers[i];
	return NULL;
}

bool gt_volume_holds(const struct gt_volume *volume, uint64_t bytes, GError **error)
{
	return bytes <= (uint64_t)volume->size ||
	       gt_fail(error, GT_ERROR_FORMAT,
		       "%s is truncated: it has %" PRId64 " of %" PRIu64 " bytes", volume->name,
		       volume->size, bytes);
}
