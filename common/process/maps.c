#include "common/process/maps.h"

#include <stdlib.h>
#include <string.h>

#include "common/process/procfs.h"

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE NAME". */
static bool parse_line(char *at, struct gt_maps_line *ret)
{
	ret->start = strtoull(at, &at, 16);
	if (*at != '-')
		return false;
	ret->end = strtoull(at + 1, &at, 16);
	if (ret->end <= ret->start || strlen(at) < strlen(" rwxp "))
		return false;
	ret->readable = at[1] == 'r';
	ret->writable = at[2] == 'w';
	ret->executable = at[3] == 'x';
	ret->is_private = at[4] == 'p';
	ret->offset = strtoull(at + 5, &at, 16);
	at += strspn(at, " ");
	ret->inode = strtoull(at + strcspn(at, " "), &at, 10);
	ret->name = at + strspn(at, " ");
	return true;
}

bool gt_maps_next(char **rest, struct gt_maps_line *ret)
{
	for (char *line; (line = strsep(rest, "\n"));)
		if (parse_line(line, ret))
			return true;
	return false;
}

uint64_t gt_maps_find(int pid, bool (*is_wanted)(const char *name))
{
	g_autofree char *maps = gt_proc_read("%d/maps", pid);
	struct gt_maps_line line;
	for (char *rest = maps; gt_maps_next(&rest, &line);)
		if (is_wanted(line.name))
			return line.start;
	return 0;
}
