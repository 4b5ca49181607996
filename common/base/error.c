#include "common/base/error.h"

GQuark gt_error_quark(void)
{
	return g_quark_from_static_string("graphtop");
}

bool gt_fail(GError **error, enum gt_error_code code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(GT_ERROR, (int)code, format, arguments));
	va_end(arguments);
	return false;
}
