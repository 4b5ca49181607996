/* Starting a program of a root file system: directly on this machine, else under qemu-user. */
#ifndef GT_EMULATOR_H
#define GT_EMULATOR_H
#include "common/base/child.h"
#include "common/elf/machine.h"
#include "common/rootfs/rootfs.h"

struct gt_guest {
	struct gt_rootfs *root;
	const char *cpu;    /**< A QEMU model, or NULL for its default. */
	unsigned page_size; /**< 0 for the default. */
	/**
	 * If set while `root` is this machine, even a native program is emulated, with its
	 * libraries taken from this directory.
	 */
	const char *libraries;
};

/** A command that is ready to start, with any emulator in front of it. */
struct gt_launch {
	char **command, **environment;
	/** Applies the statx() workaround. The child calls it before execve(), unless it is NULL.
	 */
	void (*prepare)(void);
	/** NULL, or why the guest will see this machine's files in place of its own. */
	const char *warning;
};

void gt_launch_clear(struct gt_launch *launch);
typedef struct gt_launch gt_launch;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_launch, gt_launch_clear)

/** Run @p launch to its end with gt_child_run(). The caller clears @p ret. */
bool gt_launch_run(const struct gt_launch *launch, int64_t limit_ns, struct gt_child *ret,
		   GError **error);

/** The default environment: our own on this machine, and a minimal one in an image. */
char **gt_guest_environment(const struct gt_rootfs *root);

/** The default environment plus @p settings, which are NAME=VALUE and may be NULL. */
char **gt_guest_environment_with(const struct gt_rootfs *root, char **settings);

/** False if the qemu-user for @p machine is one that cannot be given a `page_size`. */
bool gt_guest_can_set_page_size(const struct gt_machine *machine);

/** The path in @p root of a program that is named by a path or found on PATH; NULL if none. */
char *gt_guest_find_program(const struct gt_rootfs *root, const char *name, char **environment);

/**
 * How to run @p words with @p environment. @p preload, which may be NULL, names one of our guest
 * libraries, such as "graphtop-agent"; its build for the program's machine is put in LD_PRELOAD.
 * An image that is a directory is first copied, so that the guest leaves it as it is.
 */
bool gt_guest_launch(const struct gt_guest *guest, const char *const *words, char **environment,
		     const char *preload, struct gt_launch *ret, GError **error);

#endif
