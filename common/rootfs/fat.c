/* The files at the top of a FAT file system, where a boot partition has its kernels and settings.
 */
#include <string.h>

#include "common/rootfs/volume.h"

enum {
	ENTRY_BYTES = 32,
	LONG_NAME_PARTS = 20,
	PART_CHARACTERS = 13,
	MOST_DIRECTORY_BYTES = 1 << 21,
	MOST_FILE_BYTES = 1 << 27, /**< Larger files are no kernels, and are left out. */
	IS_LONG_NAME = 0x0f,
	IS_LABEL_OR_DIRECTORY = 0x18,
	DELETED = 0xe5,
};

struct fat {
	const struct gt_volume *volume;
	uint64_t table, root, data; /**< Offsets in the volume. */
	uint32_t cluster_bytes, clusters, root_cluster;
	unsigned bits;
};

static uint32_t number_at(const uint8_t *bytes, unsigned count)
{
	uint32_t number = 0;
	while (count--)
		number = number << 8 | bytes[count];
	return number;
}

static bool read_at(const struct fat *fat, uint64_t offset, void *out, size_t size)
{
	return offset + size <= (uint64_t)fat->volume->size &&
	       pread(fat->volume->fd, out, size, fat->volume->offset + (off_t)offset) ==
		       (ssize_t)size;
}

static bool read_layout(struct fat *fat)
{
	uint8_t boot[48];
	if (!read_at(fat, 0, boot, sizeof boot))
		return false;
	uint64_t sector = number_at(boot + 11, 2), small_table = number_at(boot + 22, 2),
		 small_total = number_at(boot + 19, 2),
		 total = sector * (small_total ? small_total : number_at(boot + 32, 4));
	fat->cluster_bytes = (uint32_t)sector * boot[13];
	fat->table = sector * number_at(boot + 14, 2);
	fat->root = fat->table +
		    sector * boot[16] * (small_table ? small_table : number_at(boot + 36, 4));
	fat->data = fat->root + (uint64_t)ENTRY_BYTES * number_at(boot + 17, 2);
	if (fat->cluster_bytes < 512 || fat->data >= total)
		return false;
	fat->clusters = (uint32_t)((total - fat->data) / fat->cluster_bytes);
	fat->bits = !small_table ? 32 : fat->clusters < 4085 ? 12 : 16;
	fat->root_cluster = small_table ? 0 : number_at(boot + 44, 4);
	return true;
}

static uint32_t next_cluster(const struct fat *fat, uint32_t cluster)
{
	uint8_t entry[4];
	uint64_t bit = (uint64_t)cluster * fat->bits;
	if (!read_at(fat, fat->table + bit / 8, entry, sizeof entry))
		return 0;
	return number_at(entry, sizeof entry) >> bit % 8 &
	       ((UINT32_C(1) << MIN(fat->bits, 28)) - 1);
}

/* Returns the clusters of a chain, until it ends or they hold @p most bytes. */
static GByteArray *read_chain(const struct fat *fat, uint32_t cluster, uint32_t most)
{
	GByteArray *bytes = g_byte_array_new();
	for (; cluster - 2 < fat->clusters && bytes->len < most;
	     cluster = next_cluster(fat, cluster)) {
		unsigned done = bytes->len;
		g_byte_array_set_size(bytes, done + fat->cluster_bytes);
		if (!read_at(fat, fat->data + (uint64_t)(cluster - 2) * fat->cluster_bytes,
			     bytes->data + done, fat->cluster_bytes))
			return g_byte_array_set_size(bytes, done);
	}
	return bytes;
}

static GByteArray *read_top_directory(const struct fat *fat)
{
	if (fat->bits == 32)
		return read_chain(fat, fat->root_cluster, MOST_DIRECTORY_BYTES);
	GByteArray *bytes =
		g_byte_array_set_size(g_byte_array_new(), (unsigned)(fat->data - fat->root));
	return read_at(fat, fat->root, bytes->data, bytes->len) ? bytes
								: g_byte_array_set_size(bytes, 0);
}

static void add_name_part(gunichar2 *name, const uint8_t *entry)
{
	static const uint8_t places[PART_CHARACTERS] = { 1,  3,	 5,  7,	 9,  14, 16,
							 18, 20, 22, 24, 28, 30 };
	unsigned part = (entry[0] & 0x1fU) - 1;
	for (unsigned i = 0; part < LONG_NAME_PARTS && i < PART_CHARACTERS; i++)
		name[part * PART_CHARACTERS + i] = (gunichar2)number_at(entry + places[i], 2);
}

/* FAT ignores case, so every name is given in lower case. */
static char *name_of(const uint8_t *entry, const gunichar2 *long_name)
{
	g_autofree char *name =
		*long_name ? g_utf16_to_utf8(long_name, -1, NULL, NULL, NULL) : NULL;
	g_autofree char *stem = g_strchomp(g_strndup((char *)entry, 8)),
			*suffix = g_strchomp(g_strndup((char *)entry + 8, 3));
	if (!name)
		name = g_strconcat(stem, *suffix ? "." : "", suffix, NULL);
	return g_strdelimit(g_ascii_strdown(name, -1), "/", '_');
}

static bool copy_file(const struct fat *fat, const uint8_t *entry, const gunichar2 *long_name,
		      struct gt_tree *tree, GError **error)
{
	uint32_t size = number_at(entry + 28, 4),
		 high = fat->bits == 32 ? number_at(entry + 20, 2) : 0;
	if (entry[0] == DELETED || entry[11] & IS_LABEL_OR_DIRECTORY || size > MOST_FILE_BYTES)
		return true;
	g_autofree char *name = name_of(entry, long_name);
	g_autoptr(GByteArray) bytes = read_chain(fat, high << 16 | number_at(entry + 26, 2), size);
	if (bytes->len < size)
		return gt_fail(error, GT_ERROR_FORMAT, "%s is damaged at %s", fat->volume->name,
			       name);
	gt_autofd int fd = gt_tree_add_file(tree, name, 0644, size, error);
	return fd >= 0 && (!size || gt_tree_write(tree, fd, bytes->data, size, 0, error));
}

bool gt_fat_unpack_top(const struct gt_volume *volume, struct gt_tree *tree, GError **error)
{
	struct fat fat = { volume };
	if (!read_layout(&fat))
		return gt_fail(error, GT_ERROR_FORMAT, "%s is damaged at its start", volume->name);
	g_autoptr(GByteArray) directory = read_top_directory(&fat);
	gunichar2 long_name[LONG_NAME_PARTS * PART_CHARACTERS + 1] = { 0 };
	for (unsigned at = 0; at + ENTRY_BYTES <= directory->len && directory->data[at];
	     at += ENTRY_BYTES) {
		const uint8_t *entry = directory->data + at;
		if (entry[11] == IS_LONG_NAME && entry[0] != DELETED) {
			add_name_part(long_name, entry);
			continue;
		}
		if (!copy_file(&fat, entry, long_name, tree, error))
			return false;
		memset(long_name, 0, sizeof long_name);
	}
	return true;
}
