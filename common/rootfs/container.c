#include "common/rootfs/container.h"

#include <sys/utsname.h>

#include "common/base/json.h"
#include "common/base/text.h"
#include "common/rootfs/unpack.h"

enum {
	MOST_DOCUMENTS = 4096, /**< Indexes may name each other, even in a circle. */
	MOST_LAYERS = 1024,
	IMAGES_NAMED = 12,
};

struct image {
	char *platform; /**< Such as "linux/arm/v7". */
	char *tag;	/**< May be NULL. */
	char *identity; /**< The path of its configuration. */
	json_t *configuration;
	GPtrArray *layers; /**< Paths in the layout, lowest first. */
};

struct reading {
	const struct gt_rootfs *layout;
	GPtrArray *images;
	unsigned documents;
	GError *problem; /**< The first document that could not be read. */
};

static void image_free(void *data)
{
	struct image *image = data;
	g_free(image->platform);
	g_free(image->tag);
	g_free(image->identity);
	json_decref(image->configuration);
	g_ptr_array_unref(image->layers);
	g_free(image);
}

static const char *text_in(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* An index also lists the platforms that were not pulled, so a missing document is not yet fatal.
 */
static json_t *read_document(struct reading *reading, const char *path)
{
	g_autofree char *text = path && ++reading->documents <= MOST_DOCUMENTS
					? gt_rootfs_read(reading->layout, path, NULL)
					: NULL;
	json_t *document = text ? json_loads(text, 0, NULL) : NULL;
	if (!document && !reading->problem)
		gt_fail(&reading->problem, GT_ERROR_FORMAT,
			"%s is a damaged container image: %.200s is %s", reading->layout->image,
			path ? path : "a configuration", text ? "not JSON" : "missing");
	return document;
}

static char *blob_of(const json_t *descriptor)
{
	const char *digest = text_in(descriptor, "digest");
	return g_strdelimit(g_strconcat("blobs/", digest ? digest : "unnamed", NULL), ":", '/');
}

/* Returns NULL for an image that is known already, and for attestations, which hold no files. */
static struct image *add_image(struct reading *reading, const char *path, const char *tag,
			       const char *variant)
{
	gt_each(struct image, known, reading->images)
		if (g_strcmp0(known->identity, path) == 0)
			return NULL;
	g_autoptr(json_t) configuration = read_document(reading, path);
	const char *system = text_in(configuration, "os"),
		   *architecture = text_in(configuration, "architecture");
	if (!configuration || GT_MATCHES(architecture, "unknown"))
		return NULL;
	variant = variant ? variant : text_in(configuration, "variant");
	struct image image = { g_strjoin("/", system ? system : "linux",
					 architecture ? architecture : "unknown", variant, NULL),
			       g_strdup(tag), g_strdup(path), g_steal_pointer(&configuration),
			       g_ptr_array_new_with_free_func(g_free) };
	g_ptr_array_add(reading->images, g_memdup2(&image, sizeof image));
	return reading->images->pdata[reading->images->len - 1];
}

static void read_docker_list(struct reading *reading)
{
	g_autoptr(json_t) list = read_document(reading, "manifest.json");
	size_t i, j;
	json_t *entry, *layer;
	json_array_foreach(list, i, entry) {
		const char *tag =
			json_string_value(json_array_get(json_object_get(entry, "RepoTags"), 0));
		struct image *image = add_image(reading, text_in(entry, "Config"), tag, NULL);
		json_array_foreach(image ? json_object_get(entry, "Layers") : NULL, j, layer)
			g_ptr_array_add(image->layers,
					g_strdup(json_is_string(layer) ? json_string_value(layer)
								       : "unnamed"));
	}
}

static void read_manifest(struct reading *reading, const char *path, const char *tag,
			  const char *variant)
{
	g_autoptr(json_t) document = read_document(reading, path);
	size_t i;
	json_t *descriptor;
	json_array_foreach(json_object_get(document, "manifests"), i, descriptor) {
		g_autofree char *blob = blob_of(descriptor);
		const char *name = text_in(json_object_get(descriptor, "annotations"),
					   "org.opencontainers.image.ref.name");
		read_manifest(reading, blob, name ? name : tag,
			      text_in(json_object_get(descriptor, "platform"), "variant"));
	}
	if (!json_object_get(document, "layers"))
		return;
	g_autofree char *configuration = blob_of(json_object_get(document, "config"));
	struct image *image = add_image(reading, configuration, tag, variant);
	json_array_foreach(image ? json_object_get(document, "layers") : NULL, i, descriptor)
		g_ptr_array_add(image->layers, blob_of(descriptor));
}

bool gt_container_is_layout(const struct gt_rootfs *layout)
{
	g_autofree char *list = gt_rootfs_read(layout, "manifest.json", NULL);
	return gt_rootfs_test(layout, "oci-layout", G_FILE_TEST_IS_REGULAR) ||
	       (list && strstr(list, "\"Layers\""));
}

/* "arm64" stands for "linux/arm64" and for "linux/arm64/v8", and that last one for the others. */
static bool is_wanted(const struct image *image, const char *wanted)
{
	g_autofree char *whole =
		g_strconcat(g_str_has_prefix(wanted, "linux/") ? "" : "linux/", wanted, "/", NULL);
	g_autofree char *own = g_strconcat(image->platform, "/", NULL);
	return g_strcmp0(image->tag, wanted) == 0 || g_str_has_prefix(own, whole) ||
	       g_str_has_prefix(whole, own);
}

static const char *own_platform(void)
{
	struct utsname system;
	uname(&system);
	return GT_MATCHES(system.machine, "aarch64") ? "arm64"
	       : GT_MATCHES(system.machine, "arm*")  ? "arm"
						     : "amd64";
}

static const struct image *choose(const struct reading *reading,
				  const struct gt_rootfs_choice *choice, GError **error)
{
	g_autofree char *order =
		g_strdup(choice->platform ? choice->platform : choice->usual_platforms);
	g_auto(GStrv) platforms = g_strsplit(order ? order : own_platform(), " ", -1);
	g_autoptr(GPtrArray) fitting = g_ptr_array_new(),
			     names = g_ptr_array_new_with_free_func(g_free);
	for (char **platform = platforms; *platform && !fitting->len; platform++)
		gt_each(struct image, image, reading->images)
			if (is_wanted(image, *platform))
				g_ptr_array_add(fitting, image);
	// The only image is read even if it is for another processor, so that the check says so.
	if (fitting->len == 1 || (reading->images->len == 1 && !choice->platform))
		return fitting->len ? fitting->pdata[0] : reading->images->pdata[0];
	gt_each(struct image, image, fitting->len ? fitting : reading->images)
		g_ptr_array_add(names,
				image->tag ? g_strdup_printf("%s (%s)", image->platform, image->tag)
					   : g_strdup(image->platform));
	g_autofree char *list = gt_text_list(names, IMAGES_NAMED);
	if (!names->len && reading->problem)
		gt_fail(error, GT_ERROR_FORMAT, "%s", reading->problem->message);
	else if (!names->len)
		gt_fail(error, GT_ERROR_FORMAT, "%s lists no container image",
			reading->layout->image);
	else if (!fitting->len)
		gt_fail(error, GT_ERROR_FORMAT, "%s has no image for %s, only for %s",
			reading->layout->image, *platforms ? *platforms : "that board", list);
	else
		gt_fail(error, GT_ERROR_FORMAT,
			"%s has several images, %s; choose a platform or a tag with boardcheck's "
			"--platform",
			reading->layout->image, list);
	return NULL;
}

static char **environment_of(const struct image *image)
{
	g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
	size_t i;
	json_t *setting;
	json_array_foreach(json_object_get(json_object_get(image->configuration, "config"), "Env"),
			   i, setting)
		// Only what steers a load is taken, since the emulator outside the image sees these
		// too.
		if (GT_MATCHES(json_string_value(setting), "PATH=*", "LD_LIBRARY_PATH=*",
			       "LD_PRELOAD=*", "PYTHONPATH=*", "PYTHONHOME=*", "GLIBC_TUNABLES=*"))
			g_strv_builder_add(settings, json_string_value(setting));
	return g_strv_builder_end(settings);
}

static bool unpack_layers(const struct gt_rootfs *layout, const struct image *image,
			  struct gt_tree *tree, GError **error)
{
	if (image->layers->len > MOST_LAYERS)
		return gt_fail(error, GT_ERROR_FORMAT, "%s has more than the limit of %d layers",
			       layout->image, MOST_LAYERS);
	gt_each(char, layer, image->layers) {
		g_autofree char *place = gt_rootfs_locate(layout, layer);
		if (!place || !g_file_test(place, G_FILE_TEST_IS_REGULAR))
			return gt_fail(
				error, GT_ERROR_FORMAT,
				"%s is a damaged container image: its layer %.200s is missing",
				layout->image, layer);
		if (!gt_unpack_layer(place, tree, error))
			return false;
	}
	g_strfreev(tree->root.settings);
	tree->root.settings = environment_of(image);
	return true;
}

bool gt_container_unpack(const struct gt_rootfs *layout, const struct gt_rootfs_choice *choice,
			 struct gt_tree *tree, GError **error)
{
	g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func(image_free);
	struct reading reading = { layout, images };
	// Docker writes both lists. Its own has the tags, and the other has every platform.
	if (gt_rootfs_test(layout, "manifest.json", G_FILE_TEST_EXISTS))
		read_docker_list(&reading);
	if (gt_rootfs_test(layout, "oci-layout", G_FILE_TEST_EXISTS))
		read_manifest(&reading, "index.json", NULL, NULL);
	const struct image *image = choose(&reading, choice, error);
	g_clear_error(&reading.problem);
	return image && unpack_layers(layout, image, tree, error);
}
