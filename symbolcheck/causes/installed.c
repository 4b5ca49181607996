#include "symbolcheck/causes/installed.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/framework_files.h"
#include "symbolcheck/causes/absent.h"
#include "symbolcheck/causes/commands.h"
#include "symbolcheck/causes/culprit.h"
#include "symbolcheck/causes/known_libraries.h"
#include "symbolcheck/causes/libraries.h"
#include "symbolcheck/causes/names.h"
#include "symbolcheck/causes/origin.h"
#include "symbolcheck/causes/refusals.h"
#include "symbolcheck/loader/bind.h"

struct fault {
	struct gt_packages *packages;
	struct gt_load *load;
	const struct gt_obstacle *obstacle;
	struct gt_culprit culprit;
	const struct gt_package *asker;	 /**< Owns the file that lacks something. */
	const struct gt_package *holder; /**< Owns the culprit. */
	const struct gt_package *user;	 /**< Owns the file that was opened. */
	struct gt_finding *finding;
};

static bool is_from_environment(const struct gt_loaded_dso *loaded)
{
	return loaded->route == GT_ROUTE_LIBRARY_PATH || loaded->route == GT_ROUTE_PRELOAD;
}

static char *unshadow(const struct fault *fault)
{
	const struct gt_culprit *culprit = &fault->culprit;
	const struct gt_simulated_process *process = fault->load->process;
	const char *variable =
		culprit->library->route == GT_ROUTE_PRELOAD ? "LD_PRELOAD" : "LD_LIBRARY_PATH";
	g_autofree char *path = g_canonicalize_filename(culprit->hidden->place.path, NULL);
	g_autofree char *directory = g_path_get_dirname(path);
	if (!is_from_environment(culprit->library) ||
	    !g_environ_getenv(process->environment, variable))
		return gt_command_prepend_path(process->environment, "LD_PRELOAD", path);
	if (culprit->hidden->route == GT_ROUTE_NAMED && culprit->library->route != GT_ROUTE_PRELOAD)
		return gt_command_prepend_path(process->environment, variable, directory);
	return gt_command_remove_paths(process->system->root, process->environment, variable,
				       culprit->in_the_way);
}

static bool by_shadow(struct fault *fault)
{
	const struct gt_culprit *culprit = &fault->culprit;
	// A package's library that is simply too old is better replaced than hidden.
	if (!culprit->library || !culprit->hidden ||
	    (fault->holder && !is_from_environment(culprit->library) &&
	     culprit->hidden->route == GT_ROUTE_SYSTEM))
		return false;
	g_autofree char *origin = gt_origin_of(fault->packages, culprit->library);
	fault->finding->id = "library-shadowed";
	fault->finding->summary =
		g_strdup_printf("The %s from %s hides the copy that %s needs.",
				culprit->library->name, origin, fault->obstacle->needed_by->name);
	fault->finding->advice = gt_advise_command(unshadow(fault));
	return true;
}

static bool by_known_break(struct fault *fault)
{
	const struct gt_known_symbol *known = gt_known_symbol_find(fault->obstacle->name);
	if (!known || !known->spec)
		return false;
	g_autofree char *library = gt_text_capture(known->spec, "^([\\w-]+)");
	const struct gt_package *like = fault->holder ? fault->holder : fault->asker;
	fault->finding->summary = g_strdup_printf("%s needs %s, which this %s lacks. %s",
						  fault->obstacle->needed_by->name,
						  fault->obstacle->name, library, known->fact);
	fault->finding->advice = gt_advise_command(
		gt_command_install(fault->packages, like, GT_INSTALL, GT_SPECS(known->spec)));
	return true;
}

static bool by_python(struct fault *fault)
{
	if (!GT_MATCHES(fault->obstacle->name, "Py[A-Z_]*", "_Py*"))
		return false;
	fault->finding->id = "runtime-version-skew";
	fault->finding->summary = g_strdup_printf("%s was built for another version of Python.",
						  fault->obstacle->needed_by->name);
	fault->finding->advice = gt_origin_advise_again(fault->packages, fault->asker);
	return true;
}

static bool by_framework(struct fault *fault)
{
	const struct gt_loaded_dso *library = fault->culprit.library;
	if (!library || !gt_framework_files_of_library(library->name) || !fault->holder ||
	    !fault->asker || fault->asker == fault->holder)
		return false;
	fault->finding->id =
		fault->culprit.has_other_string_abi ? "cxx11-abi" : "runtime-version-skew";
	fault->finding->summary =
		g_strdup_printf("%s %s was built for another %s than %s %s.", fault->asker->name,
				fault->asker->version,
				fault->culprit.has_other_string_abi ? "std::string ABI" : "version",
				fault->holder->name, fault->holder->version);
	fault->finding->advice = gt_advise_command(
		gt_origin_match_framework(fault->packages, fault->asker, fault->holder));
	return true;
}

static char *replace_library(const struct fault *fault)
{
	struct gt_packages *packages = fault->packages;
	const struct gt_package *holder = fault->holder;
	const struct gt_package *const parties[] = { fault->user, fault->asker, holder };
	char *command = gt_origin_meet_requirements(packages, parties, G_N_ELEMENTS(parties),
						    fault->culprit.library->name);
	if (command || !holder)
		return command;
	const struct gt_requirement *asked = gt_origin_requirement(packages, fault->user, holder);
	if (holder == fault->asker || (asked && g_str_has_prefix(asked->range, "==")))
		return gt_command_renew(packages, holder, GT_INSTALL_AGAIN);
	return gt_command_renew(packages, holder, GT_INSTALL_NEWER);
}

static char *system_advice(const struct fault *fault)
{
	const char *name = fault->culprit.library->name, *needed = fault->obstacle->name;
	if (!GT_MATCHES(needed, "GLIBC_[0-9]*", "GLIBCXX_*", "CXXABI_*") || !fault->asker)
		return g_strdup_printf("Install a %s that has %s.", name, needed);
	g_autofree char *command =
		gt_command_renew(fault->packages, fault->asker, GT_INSTALL_AGAIN);
	return g_strdup_printf("This build is for a newer system. Move to one whose %s has %s, or "
			       "get a build for this one with `%s`.",
			       name, needed, command);
}

static bool by_library(struct fault *fault)
{
	const struct gt_loaded_dso *library = fault->culprit.library;
	if (!library)
		return false;
	g_autofree char *origin = gt_origin_of(fault->packages, library);
	char *command = replace_library(fault);
	fault->finding->summary =
		g_strdup_printf("%s was built for another version of %s than the one from %s.",
				fault->obstacle->needed_by->name, library->name, origin);
	fault->finding->advice = command ? gt_advise_command(command) : system_advice(fault);
	return true;
}

static bool by_nothing(struct fault *fault)
{
	const struct gt_package *const parties[] = { fault->user, fault->asker };
	char *command =
		gt_origin_meet_requirements(fault->packages, parties, G_N_ELEMENTS(parties), NULL);
	fault->finding->id = "symbol-defined-nowhere";
	fault->finding->summary =
		g_strdup_printf("%s needs a symbol that none of its libraries defines.",
				fault->obstacle->needed_by->name);
	fault->finding->advice = command ? gt_advise_command(command)
					 : gt_origin_advise_again(fault->packages, fault->asker);
	return true;
}

static void add_evidence(const struct fault *fault, unsigned others)
{
	struct gt_finding *finding = fault->finding;
	const struct gt_obstacle *obstacle = fault->obstacle;
	g_autofree char *readable = gt_name_readable(obstacle->name);
	g_autofree char *more = others ? g_strdup_printf(", and %u more", others) : g_strdup("");
	gt_origin_add_evidence(finding, fault->packages, "file", obstacle->needed_by);
	gt_finding_add_evidence(finding, "needs    %s%s%s", obstacle->provider ? "version " : "",
				readable, more);
	if (fault->culprit.library)
		gt_origin_add_evidence(finding, fault->packages, "gets", fault->culprit.library);
	if (fault->culprit.hidden)
		gt_origin_add_evidence(finding, fault->packages, "hides", fault->culprit.hidden);
	const struct gt_package *wanted =
		fault->culprit.hidden && !fault->holder
			? gt_packages_owner(fault->packages, fault->culprit.hidden->place.path)
			: fault->holder;
	if (wanted)
		gt_origin_add_requirements(finding, fault->packages, wanted->name);
}

/* Two wheels, such as those for CUDA 11 and 12, may install one file. The wanted one counts. */
static const struct gt_package *holder_of(const struct fault *fault)
{
	g_autoptr(GPtrArray) owners =
		gt_packages_owners(fault->packages, fault->culprit.library->place.path);
	gt_each(struct gt_package, owner, owners)
		if (gt_origin_requirement(fault->packages, fault->user, owner))
			return owner;
	return gt_at(owners, 0);
}

/* The newest version says the most. Of symbols, the loader reports the first. */
static const struct gt_obstacle *chief_obstacle(const GPtrArray *obstacles)
{
	const struct gt_obstacle *chief = obstacles->pdata[0];
	gt_each(struct gt_obstacle, other, obstacles)
		if (other->provider && other->provider == chief->provider &&
		    strverscmp(other->name, chief->name) > 0)
			chief = other;
	return chief;
}

static struct gt_finding *explain_binding(struct gt_packages *packages, struct gt_load *load)
{
	static bool (*const steps[])(struct fault *) = { by_shadow,    by_known_break, by_python,
							 by_framework, by_library,     by_nothing };
	const GPtrArray *obstacles =
		load->missing_versions->len ? load->missing_versions : load->missing_symbols;
	const struct gt_obstacle *chief = chief_obstacle(obstacles);
	struct fault fault = {
		packages,
		load,
		chief,
		gt_culprit_find(packages, load, chief),
		.asker = gt_packages_owner(packages, chief->needed_by->place.path),
		.user = gt_packages_owner(packages, load->top->place.path),
		.finding = gt_finding_new(chief->provider ? "symbol-version"
							  : "dependency-version-skew",
					  GT_SEVERITY_ERROR, NULL),
	};
	if (fault.culprit.library)
		fault.holder = holder_of(&fault);
	for (size_t i = 0; !steps[i](&fault); i++)
		continue;
	add_evidence(&fault, obstacles->len - 1);
	gt_culprit_clear(&fault.culprit);
	return fault.finding;
}

/* Its advice is for somebody who can link the library again. */
static struct gt_finding *explain_refusal(struct gt_packages *packages, const struct gt_load *load)
{
	struct gt_finding *finding = gt_load_explain_refusal(load);
	const struct gt_package *owner =
		finding ? gt_packages_owner(packages, load->top->place.path) : NULL;
	if (owner && g_str_equal(finding->id, "executable-stack"))
		gt_text_replace(
			&finding->advice,
			g_strdup_printf("Run `export GLIBC_TUNABLES=glibc.rtld.execstack=2`, or "
					"install a newer %s.",
					owner->name));
	return finding;
}

struct gt_finding *gt_installed_explain(struct gt_packages *packages, struct gt_load *load)
{
	if (load->missing_libraries->len)
		return gt_absent_explain(packages, load);
	if (!gt_load_succeeds(load))
		return explain_binding(packages, load);
	struct gt_finding *finding = explain_refusal(packages, load);
	finding = finding ? finding : gt_load_explain_static_tls(load);
	if (finding && finding->severity != GT_SEVERITY_ERROR)
		g_clear_pointer(&finding, gt_finding_free);
	return finding;
}

struct gt_finding *gt_installed_explain_start(struct gt_packages *packages, struct gt_load *start)
{
	gt_load_check_versions(start, false);
	return gt_load_succeeds(start) ? NULL : gt_installed_explain(packages, start);
}
