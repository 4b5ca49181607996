#ifndef GT_ERROR_H
#define GT_ERROR_H
#include <glib.h>
#include <stdbool.h>

#define GT_ERROR gt_error_quark()

enum gt_error_code {
	GT_ERROR_IO,
	GT_ERROR_FORMAT,
	GT_ERROR_GONE, /**< The process does not exist, or ended while it was being read. */
	GT_ERROR_DENIED,
};

GQuark gt_error_quark(void);

/** Set @p error, which may be NULL, and return false. */
bool gt_fail(GError **error, enum gt_error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
