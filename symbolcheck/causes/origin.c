#include "symbolcheck/causes/origin.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/versions.h"
#include "symbolcheck/causes/commands.h"
#include "symbolcheck/causes/known_libraries.h"

enum {
	REQUIREMENTS_SHOWN = 5
};

char *gt_origin_of(struct gt_packages *packages, const struct gt_loaded_dso *loaded)
{
	static const char *const routes[] = {
		[GT_ROUTE_NAMED] = "no package",
		[GT_ROUTE_PRELOAD] = "LD_PRELOAD",
		[GT_ROUTE_RPATH] = "an RPATH",
		[GT_ROUTE_PROGRAM_RPATH] = "the RPATH of Python",
		[GT_ROUTE_LIBRARY_PATH] = "LD_LIBRARY_PATH",
		[GT_ROUTE_RUNPATH] = "a RUNPATH",
		[GT_ROUTE_SYSTEM] = "the system",
	};
	g_autoptr(GPtrArray) owners = gt_packages_owners(packages, loaded->place.path);
	if (!owners->len)
		return g_strdup(routes[loaded->route]);
	GString *words = g_string_new(NULL);
	gt_each(struct gt_package, owner, owners)
		g_string_append_printf(words, "%s%s%s %s", words->len ? " or " : "",
				       gt_packages_in_conda(packages, owner) ? "conda's " : "",
				       owner->name, owner->version);
	if (loaded->route == GT_ROUTE_PRELOAD || loaded->route == GT_ROUTE_LIBRARY_PATH)
		g_string_append_printf(words, " by way of %s", routes[loaded->route]);
	return g_string_free(words, FALSE);
}

void gt_origin_add_evidence(struct gt_finding *finding, struct gt_packages *packages,
			    const char *label, const struct gt_loaded_dso *loaded)
{
	g_autofree char *path = g_canonicalize_filename(loaded->place.path, NULL);
	g_autofree char *origin = gt_origin_of(packages, loaded);
	gt_finding_add_evidence(finding, "%-8s %s, from %s", label, path, origin);
}

void gt_origin_add_requirements(struct gt_finding *finding, struct gt_packages *packages,
				const char *name)
{
	g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
	for (int is_met = false; is_met <= true; is_met++)
		gt_each(struct gt_requirement, asked, gt_packages_requirements(packages)) {
			if (!asked->applies || !g_str_has_prefix(name, asked->name) ||
			    gt_packages_meet(packages, asked) != is_met)
				continue;
			const struct gt_package *target = gt_packages_target(packages, asked);
			if (g_str_equal(target ? target->name : asked->name, name) &&
			    (*asked->range || !is_met) &&
			    g_hash_table_size(shown) < REQUIREMENTS_SHOWN &&
			    g_hash_table_add(shown, asked->by->name))
				gt_finding_add_evidence(
					finding, "%s %s asks for %s%s%s, %s %s.", asked->by->name,
					asked->by->version, asked->name,
					g_ascii_isalnum(*asked->range) ? " " : "", asked->range,
					is_met ? "and has" : "but has",
					target ? target->version : "none");
		}
}

const struct gt_requirement *gt_origin_requirement(struct gt_packages *packages,
						   const struct gt_package *by,
						   const struct gt_package *target)
{
	const struct gt_requirement *found = NULL;
	gt_each(struct gt_requirement, asked, gt_packages_requirements(packages))
		if (asked->by == by && asked->applies &&
		    (!found || !gt_packages_meet(packages, asked)) &&
		    gt_packages_target(packages, asked) == target)
			found = asked;
	return found;
}

static bool is_of_family(const char *name, const char *family)
{
	return family && g_str_has_prefix(name, family) &&
	       GT_MATCHES(name + strlen(family), "", "-cu[0-9]*");
}

/* pip tells the wheels of one CUDA release apart, but they only work as a set. */
static bool concerns(struct gt_packages *packages, const struct gt_requirement *asked,
		     const struct gt_package *const *parties, size_t count, const char *library)
{
	const char *family = library ? gt_library_wheel_family(library) : NULL;
	if (is_of_family(asked->name, family) ||
	    (GT_MATCHES(family, "nvidia-*") && GT_MATCHES(asked->name, "nvidia-*")))
		return true;
	const struct gt_package *target = gt_packages_target(packages, asked);
	for (size_t i = 0; target && i < count; i++)
		if (parties[i] == target)
			return true;
	return false;
}

/* The parties, each with its conda record and the packages that only bundle requirements for it. */
static GPtrArray *speakers(struct gt_packages *packages, const struct gt_package *const *parties,
			   size_t count)
{
	GPtrArray *all = g_ptr_array_new();
	for (size_t i = 0; i < count; i++) {
		const struct gt_package *record =
			parties[i] ? gt_packages_in_conda(packages, parties[i]) : NULL;
		if (parties[i])
			g_ptr_array_add(all, (void *)(record ? record : parties[i]));
		gt_each(struct gt_requirement, asked, gt_packages_requirements(packages))
			if (asked->by == parties[i] && asked->applies && *asked->extras &&
			    gt_packages_meet(packages, asked))
				g_ptr_array_add(all, (void *)gt_packages_target(packages, asked));
	}
	return all;
}

char *gt_origin_meet_requirements(struct gt_packages *packages,
				  const struct gt_package *const *parties, size_t count,
				  const char *library)
{
	g_autoptr(GPtrArray) all = speakers(packages, parties, count);
	g_autoptr(GHashTable) settled = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func(g_free);
	const struct gt_package *like = NULL;
	gt_each(struct gt_package, speaker, all)
		gt_each(struct gt_requirement, asked, gt_packages_requirements(packages)) {
			if (asked->by != speaker || !asked->applies ||
			    gt_packages_meet(packages, asked) ||
			    !concerns(packages, asked, parties, count, library) ||
			    !g_hash_table_add(settled, asked->name))
				continue;
			like = like ? like : speaker;
			g_ptr_array_add(specs,
					g_strconcat(asked->name,
						    g_ascii_isalnum(*asked->range) ? "==" : "",
						    asked->range, NULL));
		}
	g_ptr_array_add(specs, NULL);
	return like ? gt_command_install(packages, like, GT_INSTALL,
					 (const char *const *)specs->pdata)
		    : NULL;
}

/* Whether pip built it from source, or took it from elsewhere than PyPI. */
static bool is_local_build(struct gt_packages *packages, const struct gt_package *package)
{
	g_autofree char *path = g_build_filename(package->record, "WHEEL", NULL);
	g_autofree char *text = gt_rootfs_read(packages->root, path, NULL);
	return !gt_packages_in_conda(packages, package) &&
	       !GT_MATCHES(text, "*manylinux*", "*musllinux*");
}

/* Packages such as torchaudio and tensorflow-text take the version numbers of their framework. */
static bool is_in_step(const struct gt_package *asker, const struct gt_package *framework)
{
	return strncmp(asker->name, framework->name, strcspn(framework->name, "-")) == 0 &&
	       strncmp(asker->version, framework->version, strcspn(framework->version, ".") + 1) ==
		       0;
}

/*
 * The framework stays as it is: it is far larger, and other packages are built for it too. The
 * package gets an upper bound where one is known, since its newest release may state no range.
 */
char *gt_origin_match_framework(struct gt_packages *packages, const struct gt_package *asker,
				const struct gt_package *framework)
{
	const struct gt_requirement *asked = gt_origin_requirement(packages, asker, framework);
	const char *range = asked ? asked->range : "";
	g_autofree char *release = g_strndup(framework->version, strcspn(framework->version, "+"));
	g_autofree char *kept = g_strconcat(framework->name, "==", release, NULL);
	bool is_met = gt_version_is_in(release, range);
	if (!*range && is_local_build(packages, asker))
		return gt_command_renew(packages, asker, GT_INSTALL_FROM_SOURCE);
	if (is_met && g_str_has_prefix(range, "=="))
		return gt_command_renew(packages, asker, GT_INSTALL_AGAIN);
	if (is_in_step(asker, framework) && strcmp(asker->version, release) != 0) {
		g_autofree char *spec = g_strconcat(asker->name, "<=", release, NULL);
		// pip would install tensorflow over a variant such as tensorflow-cpu.
		if (asked && !g_str_equal(asked->name, framework->name))
			return gt_command_install(packages, asker, GT_INSTALL_AGAIN,
						  GT_SPECS(spec));
		bool is_older = strverscmp(asker->version, release) < 0;
		return gt_command_install(packages, asker, is_older ? GT_INSTALL_NEWER : GT_INSTALL,
					  GT_SPECS(spec, kept));
	}
	if (is_met)
		return gt_command_install(packages, asker, GT_INSTALL_NEWER,
					  GT_SPECS(asker->name, framework->name));
	// Under a name such as tensorflow-cpu, the resolver would not see the conflict.
	g_autofree char *wanted = g_strconcat(framework->name, range, NULL);
	return gt_command_install(packages, asker, GT_INSTALL,
				  g_str_equal(asked->name, framework->name)
					  ? GT_SPECS(asker->name, kept)
					  : GT_SPECS(wanted));
}

char *gt_origin_advise_again(struct gt_packages *packages, const struct gt_package *package)
{
	return package ? gt_advise_command(gt_command_renew(packages, package, GT_INSTALL_AGAIN))
		       : g_strdup("No package manager installed it, so get or build it again for "
				  "this environment.");
}

struct gt_finding *gt_origin_advise_replacing(struct gt_packages *packages, const char *path,
					      struct gt_finding *finding)
{
	const struct gt_package *owner = gt_packages_owner(packages, path);
	if (owner)
		gt_text_replace(&finding->advice, gt_origin_advise_again(packages, owner));
	return finding;
}
