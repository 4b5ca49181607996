#include "symbolcheck/board/kernel.h"

#include <stdlib.h>

#include "common/base/text.h"
#include "common/rootfs/unpack.h"

enum {
	HEAD_BYTES = 64,
	MOST_INCLUDES = 16,
	SMALL_PAGE = 4096,
};

static const char *const boot_directories[] = { "/boot/firmware", "/boot", NULL };

/* The headers are in the kernel's Documentation/arch/arm64/booting.rst and arm/booting.rst. */
static int page_size_of_image(const struct gt_rootfs *root, const char *path)
{
	uint8_t head[HEAD_BYTES];
	g_autofree char *place = gt_rootfs_locate(root, path);
	if (!place || !g_file_test(place, G_FILE_TEST_IS_REGULAR) ||
	    !gt_unpack_head(place, head, sizeof head))
		return 0;
	if (memcmp(head + 56, "ARM\x64", 4) == 0)
		return (int[]){ 0, SMALL_PAGE, 16384, 65536 }[head[24] >> 1 & 3];
	return memcmp(head + 36, "\x18\x28\x6f\x01", 4) == 0 ? SMALL_PAGE : 0;
}

static int page_size_of_configuration(const struct gt_rootfs *root, const char *path)
{
	g_autofree char *text = gt_rootfs_read(root, path, NULL);
	g_autofree char *kib = gt_text_capture(text, "^CONFIG_ARM64_(4|16|64)K_PAGES=y");
	return kib ? (int)strtol(kib, NULL, 10) << 10 : 0;
}

/* An archive of a root has no boot partition, but the names of its kernels' modules may tell. */
static int page_size_of_modules(const struct gt_rootfs *root, const char *path)
{
	(void)root;
	return GT_MATCHES(path, "*-2712", "*16k*") ? 16384
	       : GT_MATCHES(path, "*64k*")	   ? 65536
	       : GT_MATCHES(path, "*-v8", "*-v8+") ? SMALL_PAGE
						   : 0;
}

/* Whether the lines under a section of a Raspberry Pi's config.txt, such as "[pi5]", hold for @p
 * board. */
static bool section_applies(const char *section, const struct gt_board *board)
{
	g_autofree char *own = g_strdup_printf("[%s]", board->name + (*board->name == 'r'));
	return g_str_has_prefix(section, "[all]") || g_str_has_prefix(section, own);
}

/* Any other filter depends on the board's serial number, pins, monitor or way of booting. */
static bool section_is_decided(const char *section, const struct gt_board *board)
{
	return GT_MATCHES(section, "[[]all]*", "[[]none]*") ||
	       (g_str_has_prefix(board->name, "rpi") && GT_MATCHES(section, "[[]pi*", "[[]cm*"));
}

struct boot_settings {
	const char *directory;
	char *kernel;
	bool applies, is_decided;
	unsigned files;
};

static void read_settings(const struct gt_board_report *report, struct boot_settings *settings,
			  const char *name)
{
	g_autofree char *path = g_build_filename(settings->directory, name, NULL);
	g_autofree char *text =
		settings->files++ < MOST_INCLUDES ? gt_rootfs_read(report->root, path, NULL) : NULL;
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
	for (char **line = lines; *line; line++) {
		bool names_kernel = g_str_has_prefix(g_strstrip(*line), "kernel=");
		if (**line == '[') {
			settings->applies = section_applies(*line, report->board);
			settings->is_decided = section_is_decided(*line, report->board);
		} else if (names_kernel && settings->applies) {
			gt_text_replace(&settings->kernel, g_strdup(*line + strlen("kernel=")));
		} else if (names_kernel && !settings->is_decided) {
			gt_gap_add(report->gaps, "which kernel boots, and so the page size",
				   "config.txt names one in a section that may not hold for this "
				   "board",
				   "Name the kernel under [all], or use --this-board.");
		} else if (g_str_has_prefix(*line, "include ") &&
			   (settings->applies || !settings->is_decided)) {
			read_settings(report, settings, g_strchug(*line + strlen("include ")));
		}
	}
}

/* The kernel that config.txt in @p directory names, or NULL. */
static char *chosen_kernel(const struct gt_board_report *report, const char *directory)
{
	struct boot_settings settings = { directory, .applies = true, .is_decided = true };
	read_settings(report, &settings, "config.txt");
	g_autofree char *name = settings.kernel;
	return name ? g_build_filename(directory, name, NULL) : NULL;
}

static void take(struct gt_board_report *report, int page_size, const char *path)
{
	report->page_size = page_size;
	gt_text_replace(&report->kernel, page_size == report->board->page_size
						 ? NULL
						 : g_strconcat("the kernel in ", path, NULL));
}

/* Of several kernels, a board boots one with its usual page size, and else one with the smallest.
 */
static bool take_best(struct gt_board_report *report, const char *directory, const char *glob,
		      int (*page_size_of)(const struct gt_rootfs *, const char *), bool has_one)
{
	g_autoptr(GPtrArray) paths = gt_rootfs_list(report->root, directory, glob);
	gt_each(char, path, paths) {
		int size = page_size_of(report->root, path), usual = report->board->page_size;
		if (size && (!has_one || size == usual ||
			     (report->page_size != usual && size < report->page_size)))
			take(report, size, path);
		has_one |= size != 0;
	}
	return has_one;
}

void gt_board_read_kernel(struct gt_board_report *report)
{
	bool has_one = false;
	for (const char *const *directory = boot_directories; *directory && !has_one; directory++) {
		g_autofree char *chosen = chosen_kernel(report, *directory);
		int size = chosen ? page_size_of_image(report->root, chosen) : 0;
		if (size) {
			take(report, size, chosen);
			return;
		}
		for (const char *const *glob =
			     (const char *const[]){ "kernel*.img", "vmlinuz*", "*[iI]mage*", NULL };
		     *glob; glob++)
			has_one = take_best(report, *directory, *glob, page_size_of_image, has_one);
	}
	if (!has_one && !take_best(report, "/boot", "config-*", page_size_of_configuration, false))
		take_best(report, "/lib/modules", "*", page_size_of_modules, false);
}
