/* Errors and small helpers. All inline, so that a plugin needs no symbol of the executor. */
#ifndef EX_BASE_H
#define EX_BASE_H
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#include <graphtop/runtime.h>

#define EX_COUNT(array) (sizeof(array) / sizeof *(array))

enum {
	EX_NAME_SIZE = 64,
	EX_MESSAGE_SIZE = 320,
};

/** A plain value, so that it can cross threads and sockets. An empty message means no error. */
struct ex_error {
	enum gt_rt_error_kind kind;
	char node[EX_NAME_SIZE];
	char message[EX_MESSAGE_SIZE];
};

static inline void ex_name_copy(char name[EX_NAME_SIZE], const char *text)
{
	(void)snprintf(name, EX_NAME_SIZE, "%.*s", EX_NAME_SIZE - 1, text);
}

__attribute__((format(printf, 4, 5))) static inline void ex_error_set(struct ex_error *error,
								      enum gt_rt_error_kind kind,
								      const char *node,
								      const char *format, ...)
{
	*error = (struct ex_error){ .kind = kind };
	ex_name_copy(error->node, node);
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(error->message, sizeof error->message, format, arguments);
	va_end(arguments);
}

/** Set an ordinary error and yield false. */
#define ex_fail(error, ...) (ex_error_set(error, GT_RT_ERROR_OTHER, "", __VA_ARGS__), false)

/** @p error as graphtop takes it. The strings are borrowed. */
static inline struct gt_rt_error ex_error_describe(const struct ex_error *error)
{
	return (struct gt_rt_error){
		.size = sizeof(struct gt_rt_error),
		.kind = error->kind,
		.message = error->message,
		.node = error->node[0] ? error->node : NULL,
	};
}

#endif
