#include "common/rootfs/disk.h"

#include <blkid/blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/base/text.h"
#include "common/rootfs/volume.h"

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

static const struct gt_file_system *reader_for(const char *type)
{
	static const struct gt_file_system *const readers[] = { &gt_ext4, &gt_squashfs };
	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
		if (GT_MATCHES(type, readers[i]->types))
			return readers[i];
	return NULL;
}

static bool unpack_volume(const struct gt_volume *volume, struct gt_tree *tree, GError **error)
{
	g_autofree char *type = probed(volume, "TYPE");
	const struct gt_file_system *reader = reader_for(type);
	return reader ? reader->unpack(volume, tree, error)
		      : gt_fail(error, GT_ERROR_FORMAT,
				"%s holds %s, which is not supported: only ext2, ext3, ext4 and "
				"squashfs are",
				volume->name, type ? type : "an unknown file system");
}

static bool is_root(const struct gt_volume *volume, const char *type)
{
	const struct gt_file_system *reader = reader_for(type);
	return reader && reader->has(volume, "lib") &&
	       (reader->has(volume, "usr") || reader->has(volume, "bin"));
}

static struct gt_volume volume_of(const struct gt_volume *disk, blkid_partition partition)
{
	struct gt_volume volume = *disk;
	volume.offset = blkid_partition_get_start(partition) * SECTOR_BYTES;
	volume.size = blkid_partition_get_size(partition) * SECTOR_BYTES;
	return volume;
}

static blkid_partition find_root(const struct gt_volume *disk, blkid_partlist list, GError **error)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free),
			     roots = g_ptr_array_new();
	blkid_partition found = NULL;
	for (int i = 0; i < blkid_partlist_numof_partitions(list); i++) {
		blkid_partition partition = blkid_partlist_get_partition(list, i);
		struct gt_volume volume = volume_of(disk, partition);
		if (!gt_volume_holds(disk, (uint64_t)(volume.offset + volume.size), error))
			return NULL;
		g_autofree char *type = probed(&volume, "TYPE");
		g_ptr_array_add(all,
				g_strdup_printf("%d (%s)", blkid_partition_get_partno(partition),
						type ? type : "unknown"));
		if (is_root(&volume, type)) {
			g_ptr_array_add(roots, all->pdata[all->len - 1]);
			found = partition;
		}
	}
	g_autofree char *names = gt_text_list(roots->len ? roots : all, PARTITIONS_NAMED);
	if (roots->len > 1)
		gt_fail(error, GT_ERROR_FORMAT,
			"%s has several root partitions, %s; choose one with boardcheck's "
			"--partition",
			disk->name, names);
	else if (!found)
		gt_fail(error, GT_ERROR_FORMAT,
			"%s has no root partition of type ext4 or squashfs; its partitions are %s",
			disk->name, all->len ? names : "none");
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

bool gt_disk_unpack(const char *path, unsigned partition, struct gt_tree *tree, GError **error)
{
	gt_autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct gt_volume disk = whole(tree->root.image, path, fd);
	g_autofree char *table = probed(&disk, "PTTYPE"), *type = probed(&disk, "TYPE");
	// A FAT boot sector looks like a partition table, so a detected file system wins.
	if (!table || type)
		return partition
			       ? gt_fail(error, GT_ERROR_FORMAT, "%s has no partitions", disk.name)
			       : unpack_volume(&disk, tree, error);
	if (g_str_equal(table, "PMBR"))
		return gt_fail(error, GT_ERROR_FORMAT, "%s is truncated, or its GPT is damaged",
			       disk.name);

	g_auto(blkid_probe) probe = probe_of(&disk);
	blkid_partlist list = blkid_probe_get_partitions(probe);
	if (!list)
		return gt_fail(error, GT_ERROR_FORMAT, "%s has a damaged partition table",
			       disk.name);
	blkid_partition chosen =
		partition ? blkid_partlist_get_partition_by_partno(list, (int)partition)
			  : find_root(&disk, list, error);
	if (!chosen)
		return partition && gt_fail(error, GT_ERROR_FORMAT, "%s has no partition %u",
					    disk.name, partition);
	g_autofree char *name = g_strdup_printf("partition %d of %s",
						blkid_partition_get_partno(chosen), disk.name);
	struct gt_volume volume = volume_of(&disk, chosen);
	volume.name = name;
	return gt_volume_holds(&disk, (uint64_t)(volume.offset + volume.size), error) &&
	       unpack_volume(&volume, tree, error);
}
