/*
 * An entry is named by a hash of the request and its settings. Its file has two sums in hex: of the
 * rest of the file, and of the name and the stamps of the files that were used. The paths of those
 * follow, each with a NUL; then one more NUL, and the registry.
 */
#include "inspector/kernels/formats/cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/text.h"
#include "inspector/kernels/formats/used_files.h"

#define SUM_TYPE G_CHECKSUM_MD5 // It guards against accidents, in a directory that is the user's.

enum {
	SUM_LENGTH = 32,
	MOST_ENTRIES = 64,
	CLOCK_TICK_US = 10000,
};

struct gt_cache_entry {
	struct gt_installation *installation;
	const struct gt_runtime_package *package;
	const struct gt_registry_request *request;
	char *path;
	struct gt_scratch *scratch;
	int64_t start_ns;
};

char *gt_registry_cache_directory(void)
{
	const char *chosen = g_getenv("GRAPHTOP_CACHE_DIR");
	if (chosen && !*chosen)
		return NULL;
	return chosen ? g_build_filename(chosen, "registries", NULL)
		      : g_build_filename(g_get_user_cache_dir(), "graphtop", "registries", NULL);
}

/* These tell one terminal or one command from the next. Any other variable may matter. */
static bool is_incidental(const char *setting)
{
	return GT_MATCHES(setting, "_=*", "PWD=*", "OLDPWD=*", "SHLVL=*", "COLUMNS=*", "LINES=*",
			  "TERM=*", "COLORTERM=*", "NO_COLOR=*", "TMUX*", "STY=*", "WINDOW*",
			  "SSH_*", "XDG_SESSION_*", "GPG_TTY=*", "HYPERFINE_*");
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_text(GChecksum *sum, const char *text)
{
	g_checksum_update(sum, (const guchar *)(text ? text : ""),
			  text ? (gssize)strlen(text) + 1 : 1);
}

static void add_sorted(GChecksum *sum, char **texts, size_t count)
{
	g_autofree char **sorted = g_memdup2(texts, (count + 1) * sizeof *texts);
	qsort(sorted, count, sizeof *sorted, compare_texts);
	for (size_t i = 0; i < count; i++)
		if (!is_incidental(sorted[i]))
			add_text(sum, sorted[i]);
	add_text(sum, NULL);
}

static void add_path(GChecksum *sum, const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	add_text(sum, path);
	add_text(sum, absolute);
}

/* The boot stands for the processor, the kernel and the drivers. Containers differ in devices. */
static bool add_machine(GChecksum *sum)
{
	g_autofree char *boot = NULL;
	g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);
	add_text(sum, boot);
	g_autoptr(GPtrArray) devices = gt_rootfs_list(gt_rootfs_local(), "/dev", "*");
	gt_each(char, device, devices)
		if (GT_MATCHES(device, "/dev/nvidia*", "/dev/kfd", "/dev/dri", "/dev/dxg",
			       "/dev/accel*"))
			add_text(sum, device);
	return boot && gt_file_stamp("/proc/self/exe", sum) > 0;
}

static void add_request(GChecksum *sum, const struct gt_cache_entry *entry)
{
	const struct gt_registry_request *request = entry->request;
	char **environment = entry->installation->environment;
	add_text(sum, entry->installation->program);
	gt_each(struct gt_installation_library, library, entry->installation->libraries)
		add_text(sum, library->path);
	add_text(sum, request->trial.skip_python ? "no import" : "import");
	add_text(sum, request->trial.cpu);
	for (const char *const *plugin = request->trial.plugins; plugin && *plugin; plugin++)
		add_path(sum, *plugin);
	add_sorted(sum, environment, g_strv_length(environment));
	// Python makes these absolute before it tells them.
	if (g_environ_getenv(environment, "PYTHONPATH") ||
	    g_environ_getenv(environment, "PYTHONHOME") ||
	    g_environ_getenv(environment, "PYTHONUSERBASE"))
		add_path(sum, ".");
	if (!entry->package)
		return;
	add_text(sum, entry->package->choice);
	add_text(sum, request->device);
	for (unsigned i = 0; request->models && i < request->models->len; i++) {
		const struct gt_model_file *model = request->models->pdata[i];
		g_autoptr(GHashTable) ops = gt_model_file_wanted_ops(model);
		g_autofree char **names = (char **)g_hash_table_get_keys_as_array(ops, NULL);
		add_path(sum, model->path);
		add_sorted(sum, names, g_hash_table_size(ops));
	}
}

static bool is_ours_alone(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && status.st_uid == geteuid() &&
	       !(status.st_mode & (S_IWGRP | S_IWOTH));
}

struct gt_cache_entry *gt_cache_entry_new(struct gt_installation *installation,
					  const struct gt_runtime_package *package,
					  const struct gt_registry_request *request)
{
	// Whether a delegate loads depends on hardware that comes and goes.
	bool has_delegates =
		package && package->family == GT_FAMILY_LITERT && request->trial.plugins;
	if (!request->cache || request->root->image || has_delegates ||
	    g_environ_getenv(installation->environment, "LD_DEBUG"))
		return NULL;
	g_autoptr(gt_cache_entry) entry = g_new(struct gt_cache_entry, 1);
	*entry = (struct gt_cache_entry){ installation, package, request };
	g_autoptr(GChecksum) key = g_checksum_new(SUM_TYPE);
	add_request(key, entry);
	if (!add_machine(key) || g_mkdir_with_parents(request->cache, S_IRWXU) != 0 ||
	    !is_ours_alone(request->cache))
		return NULL;
	entry->path = g_build_filename(request->cache, g_checksum_get_string(key), NULL);
	return g_steal_pointer(&entry);
}

void gt_cache_entry_free(struct gt_cache_entry *entry)
{
	if (!entry)
		return;
	gt_scratch_free(entry->scratch);
	g_free(entry->path);
	g_free(entry);
}

/* Returns the sum of the stamps of the paths at @p *at, and moves past the list, up to @p end. */
static char *stamp_all(const struct gt_cache_entry *entry, const char **at, const char *end,
		       int64_t *latest_ns)
{
	g_autoptr(GChecksum) sum = g_checksum_new(SUM_TYPE);
	add_text(sum, gt_text_basename(entry->path));
	for (; *at < end && **at; *at += strlen(*at) + 1) {
		int64_t changed_ns = gt_file_stamp(*at, sum);
		*latest_ns = MAX(*latest_ns, changed_ns);
	}
	*at = MIN(*at + 1, end);
	return g_strdup(g_checksum_get_string(sum));
}

struct gt_registry *gt_cache_entry_load(const struct gt_cache_entry *entry)
{
	size_t size = 0;
	g_autofree char *text = gt_rootfs_read(gt_rootfs_local(), entry->path, &size);
	if (size <= 2 * (size_t)SUM_LENGTH || !is_ours_alone(entry->path))
		return NULL;
	const char *body = text + SUM_LENGTH, *at = body + SUM_LENGTH, *end = text + size;
	g_autofree char *sum = g_compute_checksum_for_string(SUM_TYPE, body, end - body);
	if (memcmp(text, sum, SUM_LENGTH) != 0)
		return NULL;
	g_autofree char *stamps = stamp_all(entry, &at, end, &(int64_t){ 0 });
	if (memcmp(body, stamps, SUM_LENGTH) != 0)
		return NULL;
	(void)utimensat(AT_FDCWD, entry->path, NULL, 0); // The least recently used go first.

	const GPtrArray *models = entry->request->models;
	g_autoptr(GHashTable) wanted =
		models && models->len == 1 ? gt_model_file_wanted_ops(models->pdata[0]) : NULL;
	g_autoptr(GBytes) bytes = g_bytes_new_static(at, (size_t)(end - at));
	struct gt_registry *registry = gt_registry_parse(bytes, wanted, NULL);
	// Only an answer in which every model loaded is kept.
	for (unsigned i = 0; registry && entry->package && models && i < models->len; i++)
		((struct gt_model_file *)models->pdata[i])->load_error = g_strdup("");
	return registry;
}

void gt_cache_entry_watch(struct gt_cache_entry *entry)
{
	entry->scratch = gt_scratch_new(NULL);
	if (entry->scratch)
		gt_used_files_watch(entry->scratch, &entry->installation->environment);
	// Files are stamped by this clock. One that was written just now needs it to tick first.
	g_usleep(CLOCK_TICK_US);
	struct timespec now;
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	entry->start_ns = now.tv_sec * GT_SECOND + now.tv_nsec;
}

/* What the runtime may read that neither the loader nor Python tells of. */
static void add_other_files(const struct gt_cache_entry *entry, GHashTable *paths)
{
	static const char *const system_files[] = { "/etc/ld.so.preload", "/usr/lib/locale",
						    "/usr/lib/locale/locale-archive" };
	for (size_t i = 0; i < G_N_ELEMENTS(system_files); i++)
		gt_used_files_add(paths, system_files[i]);
	const char *program = entry->installation->program;
	const char *const beside_program[] = { ".", "../pyvenv.cfg", "../../pyvenv.cfg" };
	for (size_t i = 0; program && i < G_N_ELEMENTS(beside_program); i++)
		g_hash_table_add(paths, g_canonicalize_filename(beside_program[i], program));
	for (char **setting = entry->installation->environment; *setting; setting++) {
		const char *value = strchr(*setting, '=');
		if (value && !is_incidental(*setting) &&
		    (g_file_test(value + 1, G_FILE_TEST_IS_REGULAR) ||
		     GT_MATCHES(*setting, "TF_PLUGGABLE_DEVICE_LIBRARY_PATH=?*")))
			gt_used_files_add(paths, value + 1);
	}
}

/* Returns false if a model did not load, since that may have a passing cause. */
static bool add_models(const GPtrArray *models, GHashTable *paths)
{
	gt_each(struct gt_model_file, model, models) {
		if (!model->load_error || *model->load_error)
			return false;
		gt_used_files_add(paths, model->path);
		gt_each(char, path, model->other_files)
			gt_used_files_add(paths, path);
	}
	return true;
}

/* A GPU's driver that showed no GPU may show one the next time, with no file changed. */
static bool lacks_its_gpu(const struct gt_registry *registry, GHashTable *paths)
{
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, paths);
	for (char *path; g_hash_table_iter_next(&iterator, (void **)&path, NULL);)
		if (GT_MATCHES(path, "*/libcuda.so*", "*/libhsa-runtime64.so*") &&
		    access(path, F_OK) == 0)
			return !gt_registry_has_device(registry, "GPU", GT_ABSENT);
	return false;
}

static int newest_first(const void *a, const void *b)
{
	struct stat left = { 0 }, right = { 0 };
	(void)stat(*(char *const *)a, &left);
	(void)stat(*(char *const *)b, &right);
	return (left.st_mtime < right.st_mtime) - (left.st_mtime > right.st_mtime);
}

static void make_room(const char *directory)
{
	g_autofree char *any = g_strnfill(SUM_LENGTH, '?'), *glob = g_strconcat(any, "*", NULL);
	g_autoptr(GPtrArray) files = gt_rootfs_list(gt_rootfs_local(), directory, glob);
	g_ptr_array_sort(files, newest_first);
	for (unsigned i = MOST_ENTRIES - 1; i < files->len; i++)
		unlink(files->pdata[i]);
}

void gt_cache_entry_store(const struct gt_cache_entry *entry, const struct gt_registry *registry)
{
	const struct gt_registry_request *request = entry->request;
	bool has_python =
		entry->package || (entry->installation->is_python && !request->trial.skip_python);
	g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (!entry->scratch || !gt_used_files_read(entry->scratch, has_python, paths) ||
	    (entry->package ? request->models && !add_models(request->models, paths)
			    : lacks_its_gpu(registry, paths)))
		return;
	add_other_files(entry, paths);

	g_autofree char *sums = g_strnfill(2 * (size_t)SUM_LENGTH, ' ');
	g_autoptr(GString) text = g_string_new(sums);
	g_autofree char **list = (char **)g_hash_table_get_keys_as_array(paths, NULL);
	for (char **path = list; *path; path++)
		if (**path)
			g_string_append_len(text, *path, (gssize)strlen(*path) + 1);
	int64_t latest_ns = 0;
	g_autofree char *stamps = stamp_all(entry, &(const char *){ text->str + strlen(sums) },
					    text->str + text->len, &latest_ns);
	// Of a file that changed while the runtime ran, nobody knows which version it saw.
	if (latest_ns >= entry->start_ns)
		return;
	g_autofree char *document = gt_registry_text(registry);
	g_string_append(g_string_append_c(text, '\0'), document);
	g_string_overwrite(text, SUM_LENGTH, stamps);
	g_autofree char *sum = g_compute_checksum_for_string(SUM_TYPE, text->str + SUM_LENGTH,
							     (gssize)text->len - SUM_LENGTH);
	g_string_overwrite(text, 0, sum);
	make_room(request->cache);
	g_file_set_contents_full(entry->path, text->str, (gssize)text->len,
				 G_FILE_SET_CONTENTS_CONSISTENT, S_IRUSR | S_IWUSR, NULL);
}
