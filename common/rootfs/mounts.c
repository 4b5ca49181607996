#include "common/rootfs/mounts.h"

#include <mntent.h>
#include <stdlib.h>

#include "common/base/finding.h"
#include "common/base/text.h"

enum {
	MOST_MOUNTS = 1024
};

struct mount {
	char *device, *place;
};

const struct gt_file_system *gt_file_system_for(const char *type)
{
	static const struct gt_file_system *const readers[] = { &gt_ext4, &gt_squashfs };
	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
		if (GT_MATCHES(type, readers[i]->types))
			return readers[i];
	return NULL;
}

static void mount_free(void *data)
{
	struct mount *mount = data;
	g_free(mount->device);
	g_free(mount->place);
	g_free(mount);
}

static int by_place(const void *a, const void *b)
{
	return strcmp((*(struct mount *const *)a)->place, (*(struct mount *const *)b)->place);
}

/* The mounts of block devices other than the root, each after those that it lies in. */
static GPtrArray *read_fstab(const struct gt_rootfs *root)
{
	GPtrArray *mounts = g_ptr_array_new_with_free_func(mount_free);
	g_autofree char *text = gt_rootfs_read(root, "/etc/fstab", NULL);
	g_autoptr(FILE) file = text && *text ? fmemopen(text, strlen(text), "r") : NULL;
	for (struct mntent *entry;
	     file && mounts->len < MOST_MOUNTS && (entry = getmntent(file));) {
		g_autofree char *place = g_canonicalize_filename(entry->mnt_dir, "/");
		if (*entry->mnt_dir != '/' || !place[strspn(place, "/")] ||
		    hasmntopt(entry, "noauto") || !GT_MATCHES(entry->mnt_fsname, "*=*", "/dev/*"))
			continue;
		struct mount mount = { g_strdup(entry->mnt_fsname), g_steal_pointer(&place) };
		g_ptr_array_add(mounts, g_memdup2(&mount, sizeof mount));
	}
	g_ptr_array_sort(mounts, by_place);
	return mounts;
}

static bool is_named(const struct gt_partition *partition, const char *device)
{
	const struct {
		const char *tag, *value;
	} tags[] = {
		{ "UUID", partition->uuid },
		{ "LABEL", partition->label },
		{ "PARTUUID", partition->table_uuid },
		{ "PARTLABEL", partition->table_label },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(tags); i++) {
		g_autofree char *pattern = g_strdup_printf(
			"(?i)^(?:%s=\"?|/dev/disk/by-%s/)([^\"]+)", tags[i].tag, tags[i].tag);
		g_autofree char *value = gt_text_capture(device, pattern);
		if (value)
			return tags[i].value && g_ascii_strcasecmp(value, tags[i].value) == 0;
	}
	g_autofree char *number = gt_text_capture(device, "^/dev/(?:\\w+\\dp|[sv]d[a-z])(\\d+)$");
	return number && strtol(number, NULL, 10) == partition->number;
}

static bool unpack_at(const struct gt_partition *partition, const char *place, struct gt_tree *tree,
		      GError **error)
{
	const struct gt_file_system *reader = gt_file_system_for(partition->type);
	// The boot partition only tells which kernel will run, so the rest is checked without it.
	bool is_boot = GT_MATCHES(partition->type, "vfat") && GT_MATCHES(place, "/boot*");
	if (!reader && !is_boot) {
		g_autofree char *why = g_strdup_printf(
			"%s holds %s, which is not supported", partition->name,
			partition->type ? partition->type : "an unknown file system");
		gt_gap_add(tree->root.gaps, place, why,
			   "Mount the image, and check the directory.");
		return true;
	}
	// A mount hides what was there.
	g_autofree char *real = gt_rootfs_resolve(&tree->root, place);
	if (g_strcmp0(real, "/") == 0)
		return true;
	gt_tree_remove(tree, real ? real : place);
	tree->mount_point = real ? real : place;
	bool is_unpacked = reader ? reader->unpack(&partition->volume, tree, error) : true;
	if (is_boot)
		gt_fat_unpack_top(&partition->volume, tree, NULL);
	tree->mount_point = NULL;
	return is_unpacked;
}

static void explain_unmounted(const struct gt_partition *partition, struct gt_tree *tree)
{
	if (partition->is_root || !GT_MATCHES(partition->type, "ext[234]", "squashfs", "btrfs",
					      "f2fs", "xfs", "erofs", "LVM2_member", "crypto_LUKS"))
		return;
	g_autofree char *why = g_strdup_printf(
		"it holds %s, and /etc/fstab does not say where that is mounted", partition->type);
	gt_gap_add(tree->root.gaps, partition->name, why,
		   "Add it to /etc/fstab, or mount the image and check the directory.");
}

bool gt_mounts_unpack(const GPtrArray *partitions, const struct gt_partition *root,
		      struct gt_tree *tree, GError **error)
{
	g_autoptr(GPtrArray) mounts = read_fstab(&tree->root), used = g_ptr_array_new();
	g_ptr_array_add(used, (void *)root);
	gt_each(struct mount, mount, mounts) {
		struct gt_partition *found = NULL;
		gt_each(struct gt_partition, partition, partitions)
			found = !found && is_named(partition, mount->device) ? partition : found;
		if (!found &&
		    GT_MATCHES(mount->place, "/usr", "/usr/local*", "/usr/lib*", "/opt*")) {
			g_autofree char *why = g_strdup_printf(
				"it is mounted from %s, which is not on this disk", mount->device);
			gt_gap_add(tree->root.gaps, mount->place, why,
				   "Put both in one directory, and check that.");
		}
		if (!found || gt_contains(used, found))
			continue;
		g_ptr_array_add(used, found);
		if (!unpack_at(found, mount->place, tree, error))
			return false;
	}
	gt_each(struct gt_partition, partition, partitions)
		if (!gt_contains(used, partition))
			explain_unmounted(partition, tree);
	return true;
}
