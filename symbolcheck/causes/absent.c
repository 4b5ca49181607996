#include "symbolcheck/causes/absent.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/framework_files.h"
#include "symbolcheck/causes/commands.h"
#include "symbolcheck/causes/known_libraries.h"
#include "symbolcheck/causes/libraries.h"
#include "symbolcheck/causes/origin.h"

enum {
	NAMES_SHOWN = 6,
	MOST_DIRECTORIES = 64,
};

struct absence {
	struct gt_packages *packages;
	struct gt_load *load;
	const struct gt_obstacle *missing;
	const struct gt_package *asker, *user;
	struct gt_finding *finding;
};

bool gt_absent_is_external(const struct gt_load *load)
{
	gt_each(struct gt_obstacle, missing, load->missing_libraries)
		if (missing->broken || missing->foreign ||
		    gt_framework_files_of_library(missing->name) ||
		    (gt_library_cuda_version(missing->name) &&
		     gt_load_other_soname(load, missing->name)))
			return false;
	return load->missing_libraries->len;
}

static char *by_requirement(const struct absence *absence)
{
	const struct gt_package *const parties[] = { absence->user, absence->asker };
	const char *family = gt_library_wheel_family(absence->missing->name);
	char *command =
		family ? gt_origin_meet_requirements(absence->packages, parties,
						     G_N_ELEMENTS(parties), absence->missing->name)
		       : NULL;
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_requirement, asked, gt_packages_requirements(absence->packages))
		if (command && g_str_has_prefix(asked->name, family))
			gt_text_add_once(names, asked->name);
	gt_each(char, name, names)
		gt_origin_add_requirements(absence->finding, absence->packages, name);
	return command ? gt_advise_command(command) : NULL;
}

/* A package's record may list the file on the search path, though it is gone or damaged. */
static const struct gt_package *loser_of(const struct absence *absence)
{
	for (struct gt_loaded_dso *above = absence->missing->needed_by; above;
	     above = above->loader) {
		const char *list =
			above->object->runpath ? above->object->runpath : above->object->rpath;
		g_autofree char *origin = g_path_get_dirname(above->place.path);
		g_autoptr(GString) expanded = g_string_new(list);
		g_string_replace(expanded, "${ORIGIN}", origin, 0);
		g_string_replace(expanded, "$ORIGIN", origin, 0);
		g_auto(GStrv) directories = g_strsplit(expanded->str, ":", MOST_DIRECTORIES);
		for (char **directory = directories; *directory; directory++) {
			g_autofree char *path =
				g_build_filename(*directory, absence->missing->name, NULL);
			const struct gt_package *owner = gt_packages_owner(absence->packages, path);
			if (owner && (absence->missing->broken || absence->missing->foreign ||
				      !gt_rootfs_test(above->place.root, path, G_FILE_TEST_EXISTS)))
				return owner;
		}
	}
	return NULL;
}

static char *by_record(const struct absence *absence)
{
	const struct gt_package *owner = loser_of(absence);
	if (!owner)
		return NULL;
	gt_finding_add_evidence(absence->finding, "%s %s should have installed it.", owner->name,
				owner->version);
	return gt_origin_advise_again(absence->packages, owner);
}

/* A build for GPUs beside a framework for CPUs, or builds for two versions of CUDA. */
static char *by_other_build(const struct absence *absence)
{
	const char *name = absence->missing->name,
		   *other = gt_load_other_soname(absence->load, name);
	const struct gt_framework_files *framework = gt_framework_files_of_library(name);
	if (!framework && !(other && gt_library_cuda_version(name)))
		return NULL;
	gt_each(struct gt_loaded_dso, loaded, absence->missing->needed_by->dependencies)
		framework = framework ? framework : gt_framework_files_of_library(loaded->name);
	const struct gt_package *asker = absence->asker;
	if (!framework || !asker ||
	    gt_framework_files_include(framework, absence->missing->needed_by->name))
		return NULL;
	const struct gt_requirement wanted = { .by = asker,
					       .name = (char *)framework->distributions[0] };
	const struct gt_package *host = gt_packages_target(absence->packages, &wanted);
	gt_origin_add_requirements(absence->finding, absence->packages,
				   host ? host->name : wanted.name);
	const struct gt_requirement *asked = gt_origin_requirement(absence->packages, asker, host);
	if (!host) {
		g_autofree char *spec = g_strconcat(
			wanted.name,
			asked && g_str_equal(asked->name, wanted.name) ? asked->range : "", NULL);
		return gt_advise_command(
			gt_command_install(absence->packages, asker, GT_INSTALL, GT_SPECS(spec)));
	}
	gt_finding_add_evidence(absence->finding,
				"So %s %s was made for another build than this %s %s.", asker->name,
				asker->version, host->name, host->version);
	if (!asked || !gt_packages_meet(absence->packages, asked) ||
	    !g_str_has_prefix(asked->range, "=="))
		return gt_advise_command(gt_origin_match_framework(absence->packages, asker, host));
	g_autofree char *spec = g_strdup_printf("%s==%.*s", asker->name,
						(int)strcspn(asker->version, "+"), asker->version);
	g_autofree char *command =
		gt_command_install(absence->packages, host, GT_INSTALL_AGAIN, GT_SPECS(spec));
	return g_strdup_printf("Run `%s` with the --index-url or channel that %s came from.",
			       command, host->name);
}

static char *by_stray_copy(const struct absence *absence)
{
	g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_obstacle, missing, absence->load->missing_libraries) {
		g_autoptr(GPtrArray) paths =
			gt_packages_find_library(absence->packages, missing->name);
		g_ptr_array_extend_and_steal(paths, gt_rootfs_list(absence->packages->root,
								   "/usr/local/cuda/lib64",
								   missing->name));
		if (!paths->len && missing == absence->missing)
			return NULL;
		g_autofree char *directory =
			paths->len ? g_path_get_dirname(paths->pdata[0]) : NULL;
		if (directory)
			gt_text_add_once(directories, directory);
		if (missing == absence->missing)
			gt_finding_add_evidence(absence->finding,
						"It is in %s, where the loader does not look.",
						directory);
	}
	g_ptr_array_add(directories, NULL);
	g_autofree char *list = g_strjoinv(":", (char **)directories->pdata);
	return gt_advise_command(gt_command_prepend_path(absence->load->process->environment,
							 "LD_LIBRARY_PATH", list));
}

static int cuda_version_of(const struct gt_dso *object)
{
	gt_each(char, name, object->needed)
		if (gt_library_cuda_version(name))
			return gt_library_cuda_version(name);
	return 0;
}

static char *by_wheel(const struct absence *absence)
{
	int cuda = cuda_version_of(absence->missing->needed_by->object);
	g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_obstacle, missing, absence->load->missing_libraries) {
		g_autofree char *spec = gt_library_wheel(missing->name, cuda);
		if (spec)
			gt_text_add_once(specs, spec);
	}
	if (!specs->len)
		return NULL;
	if (cuda)
		gt_finding_add_evidence(absence->finding, "%s is built for CUDA %d.",
					absence->missing->needed_by->name, cuda);
	g_ptr_array_add(specs, NULL);
	g_autofree char *command = gt_command_install(absence->packages, absence->asker, GT_INSTALL,
						      (const char *const *)specs->pdata);
	return g_strdup_printf("Run `%s`, and then this check again: it tells if the loader must "
			       "be shown the way.",
			       command);
}

char *gt_absent_advice_by_name(const char *name, int cuda)
{
	if (gt_library_is_driver(name))
		return g_strdup("Install NVIDIA's driver, or start the container with `--gpus "
				"all`. Without a GPU, install a build for CPUs.");
	const char *debian = gt_library_debian_package(name);
	if (debian)
		return g_strdup_printf(
			"Run `apt-get install %s`, or the like outside Debian and Ubuntu.", debian);
	g_autofree char *spec = gt_library_wheel(name, cuda);
	const char *family = gt_library_wheel_family(name);
	if (family && !spec)
		return g_strdup_printf(
			"Install the %s wheel that has it, for the version of CUDA that the "
			"package is built for. `opcheck imports` gives the command.",
			family);
	g_autofree char *command =
		spec ? gt_command_install(NULL, NULL, GT_INSTALL, GT_SPECS(spec)) : NULL;
	return command ? g_strdup_printf(
				 "Install the build of the package for the libraries that you "
				 "have, or run `%s` and put its lib directory in LD_LIBRARY_PATH.",
				 command)
		       : NULL;
}

static char *by_name(const struct absence *absence)
{
	char *advice = gt_library_wheel_family(absence->missing->name)
			       ? NULL
			       : gt_absent_advice_by_name(absence->missing->name, 0);
	return advice ? advice
		      : g_strdup_printf("Install the system's package that has %s, or put its "
					"directory in LD_LIBRARY_PATH.",
					absence->missing->name);
}

/* A framework's own library says the most. The driver comes last, as no package can supply it. */
static const struct gt_obstacle *chief_obstacle(const struct gt_load *load)
{
	gt_each(struct gt_obstacle, missing, load->missing_libraries)
		if (gt_framework_files_of_library(missing->name))
			return missing;
	gt_each(struct gt_obstacle, missing, load->missing_libraries)
		if (!gt_library_is_driver(missing->name))
			return missing;
	return load->missing_libraries->pdata[0];
}

struct gt_finding *gt_absent_explain(struct gt_packages *packages, struct gt_load *load)
{
	static char *(*const steps[])(const struct absence *) = { by_requirement, by_record,
								  by_other_build, by_stray_copy,
								  by_wheel,	  by_name };
	const struct gt_obstacle *chief = chief_obstacle(load);
	struct absence absence = { packages,
				   load,
				   chief,
				   gt_packages_owner(packages, chief->needed_by->place.path),
				   gt_packages_owner(packages, load->top->place.path),
				   gt_load_explain_missing_library(load, chief) };
	struct gt_finding *finding = absence.finding;
	if (g_str_equal(finding->id, "wrong-libc"))
		return gt_origin_advise_replacing(packages, chief->needed_by->place.path, finding);
	if (!chief->foreign)
		g_ptr_array_set_size(finding->evidence, 0);
	gt_origin_add_evidence(finding, packages, "file", chief->needed_by);
	g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_obstacle, missing, load->missing_libraries)
		if (!g_str_equal(missing->name, chief->name))
			gt_text_add_once(others, missing->name);
	g_autofree char *list = gt_text_list(others, NAMES_SHOWN);
	if (others->len)
		gt_finding_add_evidence(finding, "Also missing: %s.", list);
	const char *other = gt_load_other_soname(load, chief->name);
	if (other)
		gt_finding_add_evidence(finding, "The process has %s, another version of it.",
					other);
	char *advice = NULL;
	for (size_t i = 0; !advice; i++)
		advice = steps[i](&absence);
	gt_text_replace(&finding->advice, advice);
	return finding;
}
