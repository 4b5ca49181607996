#include "ui/cli/output.h"

#include <errno.h>

#include "common/base/text.h"

static const char *program_name = "";

void gt_output_set_program_name(const char *name)
{
	program_name = name;
}

const char *gt_output_program_name(void)
{
	return program_name;
}

void gt_print_message(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *text = gt_text_printable(message);
	(void)fprintf(stderr, "%s: %s\n", program_name, text);
}

enum gt_exit gt_print_error(const GError *error)
{
	gt_print_message("%s", error->message);
	return GT_EXIT_CANNOT_INSPECT;
}

enum gt_exit gt_print_text(const char *text, enum gt_exit status)
{
	if (fputs(text, stdout) >= 0 && fflush(stdout) == 0)
		return status;
	gt_print_message("cannot write to standard output: %s", g_strerror(errno));
	return GT_EXIT_CANNOT_INSPECT;
}

enum gt_exit gt_print_json(json_t *owned, enum gt_exit status)
{
	g_autofree char *text = gt_json_report_text(owned);
	return gt_print_text(text, status);
}

bool gt_output_is_file(const char *path)
{
	return path && !g_str_equal(path, "-");
}

bool gt_output_check(const char *path, GError **error)
{
	return !gt_output_is_file(path) || gt_can_save(path, error);
}

void gt_output_report_init(struct gt_page *page, const char *path)
{
	gt_page_init(page);
	page->colour =
		!gt_output_is_file(path) && gt_wants_colour(path ? STDOUT_FILENO : STDERR_FILENO);
}

bool gt_output_report_write(const struct gt_page *page, const char *path)
{
	if (path && !gt_output_is_file(path))
		return gt_print_text(page->text->str, GT_EXIT_FINE) == GT_EXIT_FINE;
	g_autoptr(GError) error = NULL;
	if (path && gt_save(path, page->text->str, &error))
		return true;
	if (error)
		gt_print_error(error);
	(void)fputs(page->text->str, stderr);
	return !error;
}
