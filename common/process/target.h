/* The address space of a process or core. Nothing here changes or stops it. Not thread-safe. */
#ifndef GT_TARGET_H
#define GT_TARGET_H
#include "common/elf/file.h"
#include "common/freestanding/layout/peek.h"
#include "common/process/memory.h"
#include "common/process/mounts.h"
#include "common/process/processor.h"

/** A loaded program or library. */
struct gt_image {
	char *path;
	uint64_t start, end;
	uint64_t bias; /**< Added to the file's addresses. Set by gt_image_elf(). */
	bool has_code;
	bool opened; /**< gt_image_elf() has been tried. */
	struct gt_elf *elf;
	char *build_id;		   /**< The loaded build's id, in hex. Set by gt_image_elf(). */
	bool met_another_build;	   /**< The file at its path is another build. */
	bool is_rebuilt;	   /**< No file was found, so elf was made from memory. */
	bool is_only_in_memory;	   /**< Its file is gone, so its pages are read even if absent. */
	const char *stalled_mount; /**< The name of the mount that did not give us its file. */
	bool debug_sought;
	struct gt_elf *debug;
	bool dwarf_opened;
	Dwarf *dwarf;
	uint64_t inode, first_end;
};

struct gt_mapping {
	uint64_t start, end, offset, inode;
	bool writable, executable;
	bool anonymous;	   /**< Private memory with no file behind it: heaps and stacks. */
	bool starts_blank; /**< A page of it that is absent holds zeros. */
	bool is_device;	   /**< Reading it could act on hardware. */
	struct gt_image *image;
	const char *name; /**< A path, "[stack]" and the like, or "". */
};

struct gt_target {
	int pid;
	int live_tid; /**< The main thread, unless that has exited before the others. */
	const struct gt_core *core; /**< NULL for a live process. */
	struct gt_live_memory memory;
	int met_swap; /**< Atomic. Something was not read because it is swapped out. */
	const struct gt_processor *processor;
	char *maps; /**< Holds the names of the mappings. */
	GArray *mappings;
	GPtrArray *images;
	struct gt_image *program;	/**< Among the images. Always known of a live process. */
	uint64_t heap_start, heap_end;	/**< What brk() manages. */
	struct gt_peek peek;		/**< Reads through a page cache. */
	struct gt_peek uncached;	/**< Reads the current contents each time. */
	GPtrArray *mounts, *own_mounts; /**< The target's and ours, read when needed. */
	GHashTable *pages;
	const struct gt_page_copy *last_page;
	bool never_stops_threads; /**< Holds even if a stack is then lost. */
};

struct gt_target *gt_target_open(int pid, GError **error);

/** Open a process whose word size need not be ours. */
struct gt_target *gt_target_open_as(int pid, const struct gt_processor *processor, GError **error);

/** A process known only by the text of its maps file. Reading gives what its files hold. */
struct gt_target *gt_target_from_maps(const char *maps, const struct gt_processor *processor);

void gt_target_free(struct gt_target *target);

/** Whether a live process still has the memory that it had when it was opened. */
bool gt_target_is_alive(struct gt_target *target);

/** Fill the mappings and images of a new target from the text of its maps. */
void gt_target_read_mappings(struct gt_target *target);

const struct gt_mapping *gt_target_mapping(const struct gt_target *target, uint64_t address);
struct gt_image *gt_target_image(const struct gt_target *target, uint64_t address);
bool gt_target_is_code(const struct gt_target *target, uint64_t address);

/** Make two anonymous mappings of the one around @p address. Invalidates pointers to mappings. */
void gt_target_split_mapping(struct gt_target *target, uint64_t address);

/** The mount that holds the target's @p path, unless that is a local one. */
const struct gt_mount *gt_target_remote_mount(struct gt_target *target, const char *path);

/** The file that @p image was loaded from, a stand-in from memory, or NULL. The image owns it. */
struct gt_elf *gt_image_elf(struct gt_target *target, struct gt_image *image);

/** The file with the most symbols for @p image: its own, or a separate debug file. */
struct gt_elf *gt_image_symbols(struct gt_target *target, struct gt_image *image);

/** The image's debug information, or NULL. */
Dwarf *gt_image_dwarf(struct gt_target *target, struct gt_image *image);

/** How much of an anonymous mapping can be read, from its start. A core may hold only part. */
uint64_t gt_target_held_bytes(const struct gt_target *target, const struct gt_mapping *mapping);

/** Read all of @p size bytes, bypassing the cache. For anonymous memory this is thread-safe. */
bool gt_target_read(const struct gt_target *target, uint64_t address, void *out, size_t size);

/** Like gt_target_read(), but stop at the first unreadable byte. Returns how many were read. */
size_t gt_target_copy(const struct gt_target *target, uint64_t address, void *out, size_t size);

/** Empty the cache, so that what is read next is current. */
void gt_target_forget(struct gt_target *target);

typedef struct gt_target gt_target;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_target, gt_target_free)

#endif
