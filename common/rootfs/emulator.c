#include "common/rootfs/emulator.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/preload.h"
#include "common/base/text.h"
#include "common/rootfs/statx.h"

void gt_launch_clear(struct gt_launch *launch)
{
	g_strfreev(launch->command);
	g_strfreev(launch->environment);
}

bool gt_launch_run(const struct gt_launch *launch, int64_t limit_ns, struct gt_child *ret,
		   GError **error)
{
	*ret = (struct gt_child){ .command = launch->command,
				  .environment = launch->environment,
				  .prepare = launch->prepare,
				  .limit_ns = limit_ns };
	return gt_child_run(ret, error);
}

static char **with_settings(char **environment, char **settings)
{
	for (; settings && *settings; settings++) {
		g_auto(GStrv) parts = g_strsplit(*settings, "=", 2);
		environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
	}
	return environment;
}

char **gt_guest_environment(const struct gt_rootfs *root)
{
	static char *bare[] = { "PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "LANG=C.UTF-8",
				"HOME=/nonexistent", "PYTHONDONTWRITEBYTECODE=1", NULL };
	return root->image ? with_settings(g_strdupv(bare), root->settings) : g_get_environ();
}

char **gt_guest_environment_with(const struct gt_rootfs *root, char **settings)
{
	return with_settings(gt_guest_environment(root), settings);
}

char *gt_guest_find_program(const struct gt_rootfs *root, const char *name, char **environment)
{
	if (strchr(name, '/'))
		return gt_rootfs_test(root, name, G_FILE_TEST_IS_REGULAR)
			       ? g_canonicalize_filename(name, root->image ? "/" : NULL)
			       : NULL;
	const char *search = g_environ_getenv(environment, "PATH");
	g_auto(GStrv) directories = g_strsplit(search ? search : "/usr/bin:/bin", ":", -1);
	char *found = NULL;
	for (char **directory = directories; *directory && !found; directory++) {
		g_autofree char *path =
			g_strconcat(**directory ? *directory : ".", "/", name, NULL);
		if (gt_rootfs_test(root, path, G_FILE_TEST_IS_EXECUTABLE))
			found = gt_guest_find_program(root, path, NULL);
	}
	return found;
}

static char *find_emulator(const struct gt_machine *machine)
{
	if (!gt_machine_emulator(machine))
		return NULL;
	g_autofree char *name = g_strconcat("qemu-", gt_machine_emulator(machine), NULL);
	g_autofree char *static_name = g_strconcat(name, "-static", NULL);
	char *path = g_find_program_in_path(name);
	return path ? path : g_find_program_in_path(static_name);
}

/* QEMU ignores -p from 9.0, and refuses it from 10.2. */
bool gt_guest_can_set_page_size(const struct gt_machine *machine)
{
	g_autofree char *emulator = find_emulator(machine);
	g_auto(gt_child) child = { .command = (char *[]){ emulator, "--version", NULL },
				   .limit_ns = 60 * GT_SECOND };
	g_autofree char *major = emulator && gt_child_run(&child, NULL)
					 ? gt_text_capture(child.output, " version (\\d+)\\.")
					 : NULL;
	return !emulator || (major && strtol(major, NULL, 10) < 9);
}

static bool machine_of(const char *place, struct gt_machine *ret, GError **error)
{
	struct gt_elf *file = gt_elf_open(place, error);
	if (file)
		*ret = gt_elf_machine(file);
	gt_elf_free(file);
	return file;
}

static bool is_ours(const struct gt_machine *machine)
{
	struct gt_machine ours;
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	return self && machine_of(self, &ours, NULL) && gt_machine_matches(machine, &ours);
}

static void add_emulator(GStrvBuilder *command, const struct gt_guest *guest, char ***environment)
{
	g_strv_builder_add(command, "-L");
	g_strv_builder_add(command, guest->root->image ? guest->root->directory
				    : guest->libraries ? guest->libraries
						       : "/");
	if (guest->cpu) {
		g_strv_builder_add(command, "-cpu");
		g_strv_builder_add(command, guest->cpu);
	}
	if (guest->page_size) {
		g_autofree char *size = g_strdup_printf("%u", guest->page_size);
		g_strv_builder_add(command, "-p");
		g_strv_builder_add(command, size);
	}
	// LD_ variables are meant for the guest's loader, and must not affect the emulator's own.
	g_auto(GStrv) all = g_strdupv(*environment);
	for (char **variable = all; *variable; variable++)
		if (g_str_has_prefix(*variable, "LD_")) {
			g_strv_builder_add(command, "-E");
			g_strv_builder_add(command, *variable);
			(*variable)[strcspn(*variable, "=")] = '\0';
			*environment = g_environ_unsetenv(*environment, *variable);
		}
}

bool gt_guest_launch(const struct gt_guest *guest, const char *const *words, char **environment,
		     const char *preload, struct gt_launch *ret, GError **error)
{
	struct gt_rootfs *root = guest->root;
	g_autofree char *program = gt_guest_find_program(root, *words, environment);
	if (!program)
		return gt_fail(error, GT_ERROR_IO, "%s has no program %s",
			       root->image ? root->image : "this machine", *words);
	if (!gt_rootfs_make_private(root, error))
		return false;
	g_autofree char *place = gt_rootfs_locate(root, program);
	struct gt_machine machine;
	if (!machine_of(place ? place : program, &machine, error))
		return false;
	g_auto(GStrv) variables = g_strdupv(environment);
	bool is_native = is_ours(&machine);
	const char *triplet = is_native ? NULL : gt_machine_triplet(&machine);
	bool needs_emulator = root->image || !is_native;
	g_autofree char *emulator =
		needs_emulator || guest->libraries ? find_emulator(&machine) : NULL;
	if (needs_emulator && !emulator)
		return gt_fail(error, GT_ERROR_IO,
			       "running %s needs qemu-user for %s, which is not on PATH", program,
			       gt_machine_name(&machine));
	if (preload && !gt_preload_add(&variables, triplet, preload, error))
		return false;

	g_autoptr(GStrvBuilder) command = g_strv_builder_new();
	if (emulator) {
		g_strv_builder_add(command, emulator);
		add_emulator(command, guest, &variables);
		g_strv_builder_add(command, "-0");
		g_strv_builder_add(command, program);
	}
	g_strv_builder_add(command, place);
	while (*++words)
		g_strv_builder_add(command, *words);
	bool needs_filter = emulator && machine.class == ELFCLASS32;
	*ret = (struct gt_launch){ g_strv_builder_end(command), g_steal_pointer(&variables),
				   emulator ? gt_statx_disable : NULL, NULL };
	if (needs_filter && !gt_statx_can_be_disabled())
		ret->warning =
			"without seccomp, qemu-user shows this machine's files to a 32-bit stat()";
	return true;
}
