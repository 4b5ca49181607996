/* Copying the pages of a live process or a core, without bringing any into the process. */
#ifndef GT_PROCESS_PAGES_H
#define GT_PROCESS_PAGES_H
#include "common/process/target.h"

/** Copies from the file behind @p mapping what the target does not hold, and returns how much. */
typedef size_t (*gt_file_copier)(struct gt_target *target, const struct gt_mapping *mapping,
				 uint64_t address, void *out, size_t size);

/** Copy up to the first byte that cannot be read, and return how many. @p from_file may be NULL. */
size_t gt_pages_copy(const struct gt_target *target, uint64_t address, void *out, size_t size,
		     gt_file_copier from_file);

#endif
