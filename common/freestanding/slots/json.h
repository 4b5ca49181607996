/* JSON into a fixed buffer, for code that may not call malloc or stdio. */
#ifndef GT_SLOTS_JSON_H
#define GT_SLOTS_JSON_H
#include <stddef.h>
#include <stdint.h>

/** A fixed output buffer. `length` counts on past `capacity`, so an empty buffer measures text. */
struct gt_outbuf {
	char *bytes;
	size_t capacity, length;
};

void gt_outbuf_bytes(struct gt_outbuf *out, const char *bytes, size_t length);
void gt_outbuf_raw(struct gt_outbuf *out, const char *text);
void gt_outbuf_digits(struct gt_outbuf *out, uint64_t value, unsigned base);

/** A quoted string of the first @p most bytes of @p text, with bad UTF-8 replaced. */
void gt_outbuf_string(struct gt_outbuf *out, const char *text, size_t most);

/* These write `,"key":value`. Text that is NULL or empty is left out, and so is a hex 0. */
void gt_outbuf_key(struct gt_outbuf *out, const char *key);
void gt_outbuf_text(struct gt_outbuf *out, const char *key, const char *text);
void gt_outbuf_number(struct gt_outbuf *out, const char *key, uint64_t value);
void gt_outbuf_hex(struct gt_outbuf *out, const char *key, uint64_t value);
void gt_outbuf_flag(struct gt_outbuf *out, const char *key, uint64_t value);

#endif
