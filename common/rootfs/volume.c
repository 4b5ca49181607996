#include "common/rootfs/volume.h"

#include <inttypes.h>

bool gt_volume_holds(const struct gt_volume *volume, uint64_t bytes, GError **error)
{
	return bytes <= (uint64_t)volume->size ||
	       gt_fail(error, GT_ERROR_FORMAT,
		       "%s is truncated: it has %" PRId64 " of %" PRIu64 " bytes", volume->name,
		       volume->size, bytes);
}
