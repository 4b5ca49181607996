#include "symbolcheck/board/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/board/kernel.h"
#include "symbolcheck/board/linking.h"
#include "symbolcheck/board/rules.h"

enum {
	FILES_PER_RELEASE = 128
};

static const char *name_of(const struct gt_rootfs *root)
{
	return root->image ? root->image : "this machine";
}

/* Kernels, their modules, firmware and debug information are ELF too, but no process loads them. */
static bool is_loadable(struct gt_board_report *report, const char *path)
{
	// Nine files in ten have these suffixes, and opening them would be most of the work.
	static const char *const texts[] = { ".py", ".pyc", ".pyi", ".h",   ".hpp", ".inc",
					     ".pm", ".gz",  ".mo",  ".txt", NULL };
	const char *suffix = strrchr(path, '.');
	if ((suffix && g_strv_contains(texts, suffix)) ||
	    GT_MATCHES(path, "/boot/*", "*/lib/firmware/*", "*/lib/modules/*", "*/lib/debug/*",
		       "*.debug", "*/.debug/*", "*/qemu-*-static"))
		return false;
	g_autofree char *place = g_strconcat(report->root->directory, path, NULL);
	gt_autofd int fd = open(place, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 && GT_MATCHES(path, "*.so", "*.so.*", "*bin/*"))
		gt_gap_add(report->gaps, path, g_strerror(errno),
			   "Check as a user who may read it.");
	uint8_t head[EI_NIDENT + 2];
	if (read(fd, head, sizeof head) != sizeof head || memcmp(head, ELFMAG, SELFMAG) != 0)
		return false;
	uint8_t type = head[EI_NIDENT] | head[EI_NIDENT + 1];
	return type == ET_EXEC || type == ET_DYN;
}

/* Every system has directories that are unreadable or mounted, and these are no cause for a gap. */
static bool may_hold_code(const char *path)
{
	return !GT_MATCHES(path, "/boot*", "/dev*", "/etc/*", "/home/*", "/lost+found", "/media*",
			   "/mnt*", "/proc", "/root", "/run*", "/sys", "/tmp*", "/usr/share/*",
			   "/var/*");
}

static bool add_files(struct gt_board_report *report, const char *top, GPtrArray *files,
		      GError **error)
{
	g_autoptr(GPtrArray) unread = g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free);
	g_autoptr(GPtrArray) all = gt_rootfs_walk(report->root, top, unread);
	gt_each(struct gt_gap, gap, unread)
		if (may_hold_code(gap->what))
			gt_gap_add(report->gaps, gap->what, gap->why, gap->remedy);
	unsigned before = files->len;
	gt_each(char, path, all)
		if (is_loadable(report, path))
			g_ptr_array_add(files, g_strdup(path));
	if (!gt_rootfs_test(report->root, top, G_FILE_TEST_EXISTS))
		return gt_fail(error, GT_ERROR_IO, "%s has no %s", name_of(report->root), top);
	// A file that the user names is checked even if it is no ELF, so that we say what it is.
	if (files->len == before && gt_rootfs_test(report->root, top, G_FILE_TEST_IS_REGULAR))
		g_ptr_array_add(files, gt_rootfs_resolve(report->root, top));
	return files->len > before ||
	       gt_fail(error, GT_ERROR_FORMAT, "%s has no programs or libraries under %s",
		       name_of(report->root), top);
}

/* On a running system, check only these directories, and leave out homes, mounts and /proc. */
static void add_own_files(struct gt_board_report *report, GPtrArray *files)
{
	for (const char *const *top = (const char *const[]){ "/bin", "/sbin", "/lib", "/lib64",
							     "/usr", "/opt", NULL };
	     *top; top++)
		if (!g_file_test(*top, G_FILE_TEST_IS_SYMLINK))
			add_files(report, *top, files, NULL);
}

static bool is_root_file_system(const struct gt_rootfs *root, GError **error)
{
	if (gt_rootfs_has_system(root))
		return true;
	g_autoptr(GPtrArray) top = gt_rootfs_list(root, "/", "*");
	g_autofree char *list = gt_text_list(top, 3);
	return gt_fail(error, GT_ERROR_FORMAT,
		       "%s is no root file system: it has no /usr, /lib or /bin%s%s", name_of(root),
		       top->len ? ", only " : "", top->len ? list : "");
}

static GPtrArray *python_versions(const struct gt_rootfs *root, const GPtrArray *files)
{
	g_autoptr(GPtrArray) paths = gt_rootfs_list(root, "/usr/bin", "python3.*");
	g_ptr_array_extend_and_steal(paths, gt_rootfs_list(root, "/usr/local/bin", "python3.*"));
	gt_each(char, path, files)
		if (GT_MATCHES(path, "*/python3.*", "*/libpython3.*") &&
		    strstr(gt_text_basename(path), "python3."))
			g_ptr_array_add(paths, g_strdup(path));
	GPtrArray *versions = g_ptr_array_new_with_free_func(g_free);
	gt_each(char, path, paths) {
		g_autofree char *minor =
			gt_text_capture(gt_text_basename(path), "python3\\.(\\d+)");
		g_autofree char *version = g_strconcat("3", minor, NULL);
		if (minor)
			gt_text_add_once(versions, version);
	}
	return versions;
}

static void refuse_foreign(struct gt_board_report *report, const struct gt_loaded_dso *file)
{
	const char *machine = gt_machine_name(&file->object->machine), *board = report->board->name;
	gt_board_report_add(
		report, GT_CHECK_PROCESSOR, machine, file->place.path,
		gt_finding_printf(
			"wrong-architecture", GT_SEVERITY_ERROR,
			g_strdup_printf("Get or build it for %s, or leave it out of the image.",
					board),
			"%s is for %s, which %s cannot run.", file->name, machine, board));
}

static void check_file(struct gt_board_report *report, struct gt_linking *linking,
		       const struct gt_loaded_dso *file, GPtrArray *pythons, bool is_named)
{
	const struct gt_machine *machine = &file->object->machine;
	if (!gt_board_cpu(report->board, machine)) {
		// These directories hold samples, and code for other chips on the board.
		if (is_named ||
		    !GT_MATCHES(file->place.path, "/usr/share/*", "/usr/src/*", "*/testdata/*"))
			refuse_foreign(report, file);
		return;
	}
	gt_board_check_code(report, file);
	gt_board_check_python_tag(report, file, pythons);
	gt_linking_check(linking, file);
	g_autofree char *entry =
		g_strdup_printf("PyInit_%.*s", (int)strcspn(file->name, "."), file->name);
	if (gt_dso_exports(file->object, entry))
		g_ptr_array_add(report->extensions, g_strdup(file->place.path));
}

static void check_all(struct gt_board_report *report, struct gt_system *system,
		      struct gt_linking *linking, const GPtrArray *files,
		      const struct gt_file_checks *checks)
{
	g_autoptr(GPtrArray) pythons = python_versions(report->root, files);
	for (unsigned i = 0; i < files->len; i++) {
		const char *path = files->pdata[i];
		g_autoptr(GError) error = NULL;
		struct gt_dso *object = gt_system_open(system, report->root, path, false, &error);
		if (object) {
			struct gt_loaded_dso *file = gt_loaded_dso_new(object, report->root, path);
			check_file(report, linking, file, pythons, checks->paths);
			if (object->is_dynamic && strstr(file->name, ".so"))
				gt_dso_release_pages(object);
			gt_loaded_dso_free(file);
		} else if (checks->paths || !GT_MATCHES(error->message, "* only debug information",
							"* other than Linux")) {
			gt_board_report_add(
				report, GT_CHECK_LIBRARIES, gt_text_basename(path), path,
				gt_finding_printf("library-unusable", GT_SEVERITY_ERROR,
						  g_strdup("Copy it into the image again."), "%s.",
						  error->message));
		}
		if (i % FILES_PER_RELEASE == 0)
			gt_system_release_pages(system);
		checks->progress(i + 1, files->len);
	}
}

bool gt_board_check_files(struct gt_board_report *report, struct gt_system *system,
			  const struct gt_file_checks *checks, GError **error)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	if (!is_root_file_system(report->root, error))
		return false;
	for (char **path = checks->paths; path && *path; path++)
		if (!add_files(report, *path, files, error))
			return false;
	if (!checks->paths && !report->root->image)
		add_own_files(report, files);
	else if (!checks->paths && !add_files(report, "/", files, error))
		return false;

	if (report->root->image) {
		gt_board_read_kernel(report);
		gt_each(struct gt_gap, gap, report->root->gaps)
			gt_gap_add(report->gaps, gap->what, gap->why, gap->remedy);
	}
	g_autoptr(gt_linking) linking =
		gt_linking_new(report, system, checks->environment, !checks->paths);
	if (checks->runtime)
		gt_each(struct gt_load, load, checks->runtime->process->loads)
			gt_linking_check_load(linking, load);
	check_all(report, system, linking, files, checks);
	gt_linking_finish(linking, files);
	for (enum gt_check check = 0; check < GT_CHECK_RUNTIME; check++)
		gt_board_report_set_coverage(report, check, "%u file%s", files->len,
					     files->len == 1 ? "" : "s");
	if (report->kernel) {
		g_autofree char *pages = gt_board_report_pages(report);
		gt_board_report_set_coverage(report, GT_CHECK_PAGES, "%s, for %s",
					     report->covered[GT_CHECK_PAGES], pages);
	}
	return true;
}
