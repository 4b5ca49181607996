/* The address space of a live process. Nothing here writes to it or stops it. Not thread-safe. */
#ifndef GT_TARGET_H
#define GT_TARGET_H
#include "common/elf/file.h"
#include "common/layout/peek.h"
#include "common/target/processor.h"

/** A loaded program or library. */
struct gt_image {
	char *path;
	uint64_t start, end;
	uint64_t bias; /**< Added to the file's addresses. Set by gt_image_elf(). */
	bool has_code;
	bool opened; /**< gt_image_elf() has been tried. */
	struct gt_elf *elf;
	bool dwarf_opened;
	Dwarf *dwarf;
	uint64_t inode, first_end;
};

struct gt_mapping {
	uint64_t start, end, offset;
	bool writable, executable;
	bool anonymous; /**< Private memory with no file behind it: heaps and stacks. */
	struct gt_image *image;
	const char *name; /**< A path, "[stack]" and the like, or "". */
};

struct gt_target {
	int pid;
	int live_tid; /**< The main thread, unless that has exited before the others. */
	const struct gt_processor *processor;
	char *maps; /**< Holds the names of the mappings. */
	GArray *mappings;
	GPtrArray *images;
	uint64_t heap_start, heap_end; /**< What brk() manages. */
	struct gt_peek peek;	       /**< Reads through a page cache. */
	GHashTable *pages;
	bool spares_threads; /**< No thread is to be stopped, even if its stack is then lost. */
};

struct gt_target *gt_target_open(int pid, GError **error);

/** For a process that need not be of our own word size. */
struct gt_target *gt_target_open_as(int pid, const struct gt_processor *processor, GError **error);

/** A process known only by the text of its maps file. Reading gives what its files hold. */
struct gt_target *gt_target_from_maps(const char *maps, const struct gt_processor *processor);

void gt_target_free(struct gt_target *target);

const struct gt_mapping *gt_target_mapping(const struct gt_target *target, uint64_t address);
struct gt_image *gt_target_image(const struct gt_target *target, uint64_t address);
bool gt_target_is_code(const struct gt_target *target, uint64_t address);

/** The file that @p image was loaded from; NULL if it is gone or has been replaced. */
struct gt_elf *gt_image_elf(struct gt_target *target, struct gt_image *image);

/** Its debug information, or NULL. */
Dwarf *gt_image_dwarf(struct gt_target *target, struct gt_image *image);

/** Read afresh, bypassing the cache. */
bool gt_target_read(const struct gt_target *target, uint64_t address, void *out, size_t size);

/** Empty the cache, so that what is read next is current. */
void gt_target_forget(struct gt_target *target);

typedef struct gt_target gt_target;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_target, gt_target_free)

#endif
