#include "common/rootfs/disk.h"

#include <blkid/blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/base/text.h"
#include "common/rootfs/mounts.h"

enum {
	SECTOR_BYTES = 512,
	PARTITIONS_NAMED = 8,
};

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(blkid_probe, blkid_free_probe, NULL)

static blkid_probe probe_of(const struct gt_volume *volume)
{
	blkid_probe probe = blkid_new_probe();
	blkid_probe_set_device(probe, volume->fd, volume->offset, volume->size);
	blkid_probe_enable_partitions(probe, volume->offset == 0);
	blkid_do_fullprobe(probe);
	return probe;
}

static char *probed(const struct gt_volume *volume, const char *tag)
{
	g_auto(blkid_probe) probe = probe_of(volume);
	const char *value = NULL;
	blkid_probe_lookup_value(probe, tag, &value, NULL);
	return g_strdup(value);
}

static bool unpack_volume(const struct gt_volume *volume, struct gt_tree *tree, GError **error)
{
	g_autofree char *type = probed(volume, "TYPE");
	const struct gt_file_system *reader = gt_file_system_for(type);
	return reader ? reader->unpack(volume, tree, error)
		      : gt_fail(error, GT_ERROR_FORMAT,
				"%s holds %s, which is not supported: only ext2, ext3, ext4 and "
				"squashfs are",
				volume->name, type ? type : "an unknown file system");
}

static bool is_root(const struct gt_volume *volume, const char *type)
{
	const struct gt_file_system *reader = gt_file_system_for(type);
	return reader && reader->has(volume, "lib") &&
	       (reader->has(volume, "usr") || reader->has(volume, "bin"));
}

static void partition_free(void *data)
{
	struct gt_partition *partition = data;
	char *texts[] = { partition->name,  partition->type,	   partition->uuid,
			  partition->label, partition->table_uuid, partition->table_label };
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
	g_free(partition);
}

static struct gt_partition *partition_new(const struct gt_volume *disk, blkid_partition entry)
{
	int number = blkid_partition_get_partno(entry);
	char *name = g_strdup_printf("partition %d of %s", number, disk->name);
	struct gt_volume volume = { name, disk->path, disk->fd,
				    blkid_partition_get_start(entry) * SECTOR_BYTES,
				    blkid_partition_get_size(entry) * SECTOR_BYTES };
	struct gt_partition partition = {
		volume,
		number,
		name,
		probed(&volume, "TYPE"),
		probed(&volume, "UUID"),
		probed(&volume, "LABEL"),
		g_strdup(blkid_partition_get_uuid(entry)),
		g_strdup(blkid_partition_get_name(entry)),
	};
	partition.is_root = is_root(&volume, partition.type);
	return g_memdup2(&partition, sizeof partition);
}

static GPtrArray *read_partitions(const struct gt_volume *disk, GError **error)
{
	g_auto(blkid_probe) probe = probe_of(disk);
	blkid_partlist list = blkid_probe_get_partitions(probe);
	if (!list) {
		gt_fail(error, GT_ERROR_FORMAT, "%s has a damaged partition table", disk->name);
		return NULL;
	}
	g_autoptr(GPtrArray) partitions = g_ptr_array_new_with_free_func(partition_free);
	for (int i = 0; i < blkid_partlist_numof_partitions(list); i++) {
		struct gt_partition *partition =
			partition_new(disk, blkid_partlist_get_partition(list, i));
		g_ptr_array_add(partitions, partition);
		if (!gt_volume_holds(disk,
				     (uint64_t)(partition->volume.offset + partition->volume.size),
				     error))
			return NULL;
	}
	return g_steal_pointer(&partitions);
}

/* A partition for /usr or /opt may have lib and bin too, but no fstab. */
static void keep_roots_with_fstab(const GPtrArray *partitions)
{
	g_autoptr(GPtrArray) with_fstab = g_ptr_array_new();
	gt_each(struct gt_partition, partition, partitions)
		if (partition->is_root &&
		    gt_file_system_for(partition->type)->has(&partition->volume, "etc/fstab"))
			g_ptr_array_add(with_fstab, partition);
	gt_each(struct gt_partition, partition, partitions)
		partition->is_root &= !with_fstab->len || gt_contains(with_fstab, partition);
}

static const struct gt_partition *find_root(const char *disk, const GPtrArray *partitions,
					    unsigned number, GError **error)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free),
			     roots = g_ptr_array_new();
	const struct gt_partition *found = NULL;
	gt_each(struct gt_partition, partition, partitions) {
		g_ptr_array_add(all,
				g_strdup_printf("%d (%s)", partition->number,
						partition->type ? partition->type : "unknown"));
		if (number ? partition->number == (int)number : partition->is_root) {
			g_ptr_array_add(roots, all->pdata[all->len - 1]);
			found = partition;
		}
	}
	g_autofree char *names = gt_text_list(roots->len ? roots : all, PARTITIONS_NAMED);
	if (roots->len > 1)
		gt_fail(error, GT_ERROR_FORMAT,
			"%s has several root partitions, %s; choose one with boardcheck's "
			"--partition",
			disk, names);
	else if (!found && number)
		gt_fail(error, GT_ERROR_FORMAT, "%s has no partition %u", disk, number);
	else if (!found)
		gt_fail(error, GT_ERROR_FORMAT,
			"%s has no root partition of type ext4 or squashfs; its partitions are %s",
			disk, all->len ? names : "none");
	return roots->len == 1 ? found : NULL;
}

static struct gt_volume whole(const char *name, const char *path, int fd)
{
	return (struct gt_volume){ name, path, fd, 0, lseek(fd, 0, SEEK_END) };
}

bool gt_disk_is_recognized(const char *path)
{
	gt_autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct gt_volume disk = whole(path, path, fd);
	g_autofree char *type = probed(&disk, "TYPE"), *table = probed(&disk, "PTTYPE");
	return type || table;
}

bool gt_disk_has_root(const char *path)
{
	gt_autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct gt_volume disk = whole(path, path, fd);
	g_autofree char *type = probed(&disk, "TYPE");
	g_autoptr(GPtrArray) partitions = type ? NULL : read_partitions(&disk, NULL);
	if (partitions)
		gt_each(struct gt_partition, partition, partitions)
			if (partition->is_root)
				return true;
	return is_root(&disk, type);
}

bool gt_disk_unpack(const char *path, struct gt_unpacking *how, struct gt_tree *tree,
		    GError **error)
{
	gt_autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct gt_volume disk = whole(tree->root.image, path, fd);
	g_autofree char *table = probed(&disk, "PTTYPE"), *type = probed(&disk, "TYPE");
	// A FAT boot sector looks like a partition table, so a detected file system wins.
	if (!table || type)
		return unpack_volume(&disk, tree, error);
	if (g_str_equal(table, "PMBR"))
		return gt_fail(error, GT_ERROR_FORMAT, "%s is truncated, or its GPT is damaged",
			       disk.name);

	how->has_partitions = true;
	g_autoptr(GPtrArray) partitions = read_partitions(&disk, error);
	if (!partitions)
		return false;
	keep_roots_with_fstab(partitions);
	const struct gt_partition *root = find_root(disk.name, partitions, how->partition, error);
	return root && unpack_volume(&root->volume, tree, error) &&
	       gt_mounts_unpack(partitions, root, tree, error);
}
