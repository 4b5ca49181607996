/* Decompressing in a thread of its own, so that the time of writing the files is hidden. */
#ifndef GT_ROOTFS_READ_AHEAD_H
#define GT_ROOTFS_READ_AHEAD_H
#include <archive.h>

/**
 * Open @p reader on the data of the current entry of @p source, which it takes ownership of. An
 * error of @p source becomes one of @p reader. Returns as archive_read_open() does.
 */
int gt_archive_open_ahead(struct archive *reader, struct archive *source);

#endif
