/* JSON into a fixed buffer, for code that may not call malloc or stdio. */
#ifndef GT_SLOTS_JSON_H
#define GT_SLOTS_JSON_H
#include <stddef.h>
#include <stdint.h>

/** `length` goes on counting past `capacity`, so an empty buffer measures. */
struct gt_out {
	char *bytes;
	size_t capacity, length;
};

void gt_out_bytes(struct gt_out *out, const char *bytes, size_t length);
void gt_out_raw(struct gt_out *out, const char *text);
void gt_out_digits(struct gt_out *out, uint64_t value, unsigned base);

/** A quoted string of the first @p most bytes of @p text, with bad UTF-8 replaced. */
void gt_out_string(struct gt_out *out, const char *text, size_t most);

/* These write `,"key":value`. Text that is NULL or empty is left out, and so is a hex 0. */
void gt_out_key(struct gt_out *out, const char *key);
void gt_out_text(struct gt_out *out, const char *key, const char *text);
void gt_out_number(struct gt_out *out, const char *key, uint64_t value);
void gt_out_hex(struct gt_out *out, const char *key, uint64_t value);
void gt_out_flag(struct gt_out *out, const char *key, uint64_t value);

#endif
