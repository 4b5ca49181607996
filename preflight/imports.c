/* With --run: importing each installed package that has native code, on the board's processor. */
#include "common/base/text.h"
#include "common/rootfs/emulator.h"
#include "preflight/steps.h"

/*
 * The package is imported, and then its extensions that this did not import. Those may be
 * optional, so of them only a crash counts.
 */
static const char script[] =
	"import importlib, sys\n"
	"sys.path.append(sys.argv[1])\n"
	"for name in sys.argv[2:]:\n"
	"    try: importlib.import_module(name)\n"
	"    except BaseException as error:\n"
	"        if name == sys.argv[2]: raise SystemExit(f'{type(error).__name__}: {error}')\n";

struct package {
	char *site, *name;
	GPtrArray *modules;
};

static void package_free(void *data)
{
	struct package *package = data;
	g_free(package->site);
	g_free(package->name);
	g_ptr_array_unref(package->modules);
	g_free(package);
}

/* Paths come sorted, so the extensions of a package are neighbours. */
static void add_extension(GPtrArray *packages, const char *path)
{
	g_autofree char *site = gt_text_capture(path, "^(.*?/(?:site|dist)-packages)/");
	g_autofree char *module =
		site ? gt_text_capture(path + strlen(site), "^/([\\w/]+)\\.[^/]*so$") : NULL;
	if (!module)
		return;
	g_autofree char *name = g_strndup(module, strcspn(module, "/"));
	struct package *last = gt_at(packages, (int64_t)packages->len - 1);
	if (!last || !g_str_equal(last->site, site) || !g_str_equal(last->name, name)) {
		struct package package = { g_strdup(site), g_strdup(name),
					   g_ptr_array_new_with_free_func(g_free) };
		g_ptr_array_add(packages, last = g_memdup2(&package, sizeof package));
	}
	gt_text_add_once(last->modules, g_strdelimit(module, "/", '.'));
}

/* The interpreter that owns the directory @p site, or NULL. */
static char *python_for(const struct gt_preflight *preflight, const char *site)
{
	g_autofree char *prefix = gt_text_capture(site, "^(.*)/lib(?:64)?/python3[^/]*/");
	g_autofree char *name = gt_text_capture(site, "/(python3[^/]*)/[^/]*$");
	g_autofree char *own = prefix ? g_strconcat(prefix, "/bin/", name, NULL) : NULL;
	char *python =
		own ? gt_guest_find_program(preflight->root, own, preflight->environment) : NULL;
	return python ? python
		      : gt_guest_find_program(preflight->root, name ? name : "python3",
					      preflight->environment);
}

static bool import(struct gt_preflight *preflight, const struct package *package)
{
	g_autofree char *python = python_for(preflight, package->site);
	g_autofree char *command = g_strconcat("import ", package->name, NULL);
	g_autofree char *path = g_build_filename(package->site, package->name, NULL);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	for (const char *const *word =
		     (const char *const[]){ python ? python : "python3", "-c", script,
					    package->site, package->name, NULL };
	     *word; word++)
		g_strv_builder_add(builder, *word);
	gt_each(char, module, package->modules)
		g_strv_builder_add(builder, module);
	g_auto(GStrv) words = g_strv_builder_end(builder);
	return gt_preflight_try(preflight, words, command, path);
}

void gt_preflight_import_extensions(struct gt_preflight *preflight, GPtrArray *ran)
{
	g_autoptr(GPtrArray) packages = g_ptr_array_new_with_free_func(package_free);
	gt_each(char, path, preflight->report->extensions)
		add_extension(packages, path);
	unsigned count = 0;
	gt_each(struct package, package, packages)
		count += import(preflight, package);
	if (count)
		g_ptr_array_add(ran, g_strdup_printf("%u import%s", count, count == 1 ? "" : "s"));
}
