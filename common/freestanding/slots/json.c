#include "common/freestanding/slots/json.h"

#include <string.h>

#include "common/freestanding/limits.h"

/* Atomic, because the buffer may be a slot that the server is copying. */
static void put(struct gt_outbuf *out, char byte)
{
	if (out->length < out->capacity)
		__atomic_store_n(&out->bytes[out->length], byte, __ATOMIC_RELAXED);
	out->length++;
}

void gt_outbuf_bytes(struct gt_outbuf *out, const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		put(out, bytes[i]);
}

void gt_outbuf_raw(struct gt_outbuf *out, const char *text)
{
	gt_outbuf_bytes(out, text, strlen(text));
}

void gt_outbuf_digits(struct gt_outbuf *out, uint64_t value, unsigned base)
{
	if (value >= base)
		gt_outbuf_digits(out, value / base, base);
	put(out, "0123456789abcdef"[value % base]);
}

/* The length of the well-formed character at @p text, or 0. */
static size_t character_length(const unsigned char *text, size_t left)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	if (*text < 0x80)
		return 1;
	size_t length = (size_t)__builtin_clz(~((uint32_t)*text << 24));
	if (length < 2 || length > 4 || length > left)
		return 0;
	uint32_t code = *text & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= smallest[length] && code <= 0x10ffff && code >> 11 != 0xd800 >> 11 ? length
											  : 0;
}

void gt_outbuf_string(struct gt_outbuf *out, const char *text, size_t most)
{
	size_t left = strnlen(text, most);
	put(out, '"');
	while (left) {
		unsigned char byte = (unsigned char)*text;
		size_t length = character_length((const unsigned char *)text, left);
		if (!length) {
			gt_outbuf_raw(out, "\\ufffd");
			length = 1;
		} else if (byte < ' ' || byte == 0x7f) {
			gt_outbuf_raw(out, byte < 0x10 ? "\\u000" : "\\u00");
			gt_outbuf_digits(out, byte, 16);
		} else {
			if (byte == '"' || byte == '\\')
				put(out, '\\');
			gt_outbuf_bytes(out, text, length);
		}
		text += length;
		left -= length;
	}
	put(out, '"');
}

void gt_outbuf_key(struct gt_outbuf *out, const char *key)
{
	gt_outbuf_raw(out, ",\"");
	gt_outbuf_raw(out, key);
	gt_outbuf_raw(out, "\":");
}

void gt_outbuf_text(struct gt_outbuf *out, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	gt_outbuf_key(out, key);
	gt_outbuf_string(out, text, GT_MAX_NAME_BYTES - 1);
}

void gt_outbuf_number(struct gt_outbuf *out, const char *key, uint64_t value)
{
	gt_outbuf_key(out, key);
	gt_outbuf_digits(out, value, 10);
}

void gt_outbuf_hex(struct gt_outbuf *out, const char *key, uint64_t value)
{
	if (!value)
		return;
	gt_outbuf_key(out, key);
	gt_outbuf_raw(out, "\"0x");
	gt_outbuf_digits(out, value, 16);
	put(out, '"');
}

void gt_outbuf_flag(struct gt_outbuf *out, const char *key, uint64_t value)
{
	if (!value)
		return;
	gt_outbuf_key(out, key);
	gt_outbuf_raw(out, "true");
}
